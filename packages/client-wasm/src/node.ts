import { readFile } from 'node:fs/promises'
import { fileURLToPath } from 'node:url'
import { Worker } from 'node:worker_threads'
import { BlindKvError } from '@blindkv/shared'
import { type Client, createClient } from './client.ts'
import { uploadByFetch } from './http/node-upload.ts'
import type { ConnectOptions } from './options.ts'
import type { Download, Thread, ThreadEvents } from './platform.ts'
import { compileError, downloadWasm, wasmUnavailable } from './wasm.ts'
import { workerSource } from './worker/node-source.ts'

export * from './api.ts'

async function readWasm(wasmUrl: ConnectOptions['wasmUrl']): Promise<Buffer<ArrayBuffer>> {
  try {
    // Through ../dist, so that it holds from the source as well as from the build.
    const place = String(wasmUrl ?? new URL('../dist/seal.wasm', import.meta.url))
    return await readFile(place.startsWith('file:') ? fileURLToPath(place) : place)
  } catch (cause) {
    const advice = wasmUrl
      ? 'Check wasmUrl.'
      : 'In a bundle, set wasmUrl to a copy of @blindkv/client-wasm/seal.wasm.'
    throw wasmUnavailable('seal.wasm', `could not be read: ${cause}. ${advice}`, { cause })
  }
}

async function compileWasm(
  { wasmUrl }: ConnectOptions,
  download: Download,
): Promise<WebAssembly.Module> {
  const place = String(wasmUrl ?? 'seal.wasm')
  if (/^(https?|data):/.test(place)) return downloadWasm(place, download)
  return WebAssembly.compile(await readWasm(wasmUrl)).catch(async (cause: unknown) => {
    throw await compileError(place, cause)
  })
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
    compileWasm: (download) => compileWasm(options, download),
    startThread,
    upload: uploadByFetch,
  })
}
