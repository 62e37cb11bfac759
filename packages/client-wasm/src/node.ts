import { readFile } from 'node:fs/promises'
import { Worker } from 'node:worker_threads'
import { BlindKvError } from '@blindkv/shared'
import { type Client, createClient } from './client.ts'
import type { ConnectOptions } from './options.ts'
import type { Thread, ThreadEvents } from './platform.ts'

export * from './api.ts'

// Paths go through ../dist so that they hold from the source as well as from the build.

async function compileWasm(): Promise<WebAssembly.Module> {
  try {
    return await WebAssembly.compile(await readFile(new URL('../dist/seal.wasm', import.meta.url)))
  } catch (cause) {
    const message = `seal.wasm did not load. If server code is bundled, leave this package out. ${cause}`
    throw new BlindKvError('WASM_UNAVAILABLE', message, { cause })
  }
}

function startThread({ onMessage, onFailure }: ThreadEvents): Thread {
  // Some of a program's own flags, such as --input-type, would stop a worker from starting.
  const worker = new Worker(new URL('../dist/crypto.worker.js', import.meta.url), { execArgv: [] })
  const fail = (cause: unknown): void =>
    onFailure(new BlindKvError('WORKER_FAILED', `the worker stopped: ${cause}`, { cause }))
  worker.on('message', onMessage).on('error', fail).on('exit', fail)
  // An idle client must not keep the program from exiting.
  worker.unref()
  return {
    post: (message, transfer) => worker.postMessage(message, transfer),
    terminate: () => worker.terminate(),
  }
}

/** Makes a client for the blindkv server at `url`. Nothing is loaded or sent until first use. */
export async function connect(url: string | URL, options: ConnectOptions = {}): Promise<Client> {
  return createClient(url, options, { compileWasm, startThread })
}
