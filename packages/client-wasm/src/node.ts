import { Worker } from 'node:worker_threads'
import { BlindKvError } from '@blindkv/shared'
import { type Client, createClient } from './client.ts'
import { uploadByFetch } from './http/node-upload.ts'
import type { ConnectOptions } from './options.ts'
import type { Thread, ThreadEvents } from './platform.ts'
import { compileWasm } from './wasm.ts'
import { workerSource } from './worker/node-source.ts'

export * from './api.ts'

const WASM = {
  // Through ../dist, so that it holds from the source as well as from the build.
  packaged: (): URL => new URL('../dist/seal.wasm', import.meta.url),
  isOnDisk: (place: string): boolean => !/^(https?|data):/.test(place),
}

function startThread({ onMessage, onFailure }: ThreadEvents): Thread {
  // Some of a program's own flags, such as --input-type, would stop a worker from starting.
  const worker = new Worker(workerSource(), { eval: true, execArgv: [] })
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
  return createClient(url, options, {
    compileWasm: (download) => compileWasm({ ...WASM, wasmUrl: options.wasmUrl }, download),
    startThread,
    upload: uploadByFetch,
  })
}
