import { BlindKvError } from '@blindkv/shared'
import { type Client, createClient } from './client.ts'
import { uploadByXhr } from './http/browser-upload.ts'
import { indexedDbStore } from './keys/key-store.ts'
import type { ConnectOptions } from './options.ts'
import type { Thread, ThreadEvents } from './platform.ts'
import { compileWasm } from './wasm.ts'
import { borrowThisThread } from './worker/this-thread.ts'

export * from './api.ts'

// Bundlers find the two files by the exact form of the `new URL` and `new Worker` expressions.

const WASM = {
  packaged: (): URL => new URL('./seal.wasm', import.meta.url),
  isOnDisk: (place: string): boolean =>
    place.startsWith('file:') && !!globalThis.process?.getBuiltinModule,
}

function workerFailed(cause: unknown): BlindKvError {
  const message =
    "worker.js did not run. Serve it as JavaScript from the page's own origin (see workerUrl), " +
    "and allow 'self' in the policy's worker-src."
  return new BlindKvError('WORKER_FAILED', message, { cause })
}

function startThread({ workerUrl }: ConnectOptions, events: ThreadEvents): Thread {
  if (typeof Worker === 'undefined') return borrowThisThread(events)
  try {
    const worker = workerUrl
      ? new Worker(workerUrl, { type: 'module' })
      : new Worker(new URL('./worker.js', import.meta.url), { type: 'module' })
    worker.addEventListener('message', ({ data }) => events.onMessage(data))
    worker.addEventListener('error', (event) => events.onFailure(workerFailed(event)))
    return {
      post: (message, transfer) => worker.postMessage(message, transfer),
      terminate: () => worker.terminate(),
    }
  } catch (cause) {
    throw workerFailed(cause)
  }
}

/** Makes a client for the blindkv server at `url`. Nothing is loaded or sent until first use. */
export async function connect(url: string | URL, options: ConnectOptions = {}): Promise<Client> {
  return createClient(url, options, {
    compileWasm: (download) => compileWasm({ ...WASM, wasmUrl: options.wasmUrl }, download),
    startThread: (events) => startThread(options, events),
    upload: typeof XMLHttpRequest === 'undefined' ? undefined : uploadByXhr,
    indexedDb: indexedDbStore,
    locks: globalThis.navigator?.locks,
  })
}
