import { BlindKvError } from '@blindkv/shared'
import { type Client, createClient } from './client.ts'
import { indexedDbStore } from './keys/key-store.ts'
import type { ConnectOptions } from './options.ts'
import type { Thread, ThreadEvents } from './platform.ts'

export * from './api.ts'

// Bundlers find the two files by the exact form of the `new URL` and `new Worker` expressions.

const EMPTY_MODULE = new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0])

async function compileWasm(
  { wasmUrl }: ConnectOptions,
  signal: AbortSignal,
): Promise<WebAssembly.Module> {
  const url = wasmUrl ?? new URL('./seal.wasm', import.meta.url)
  const unavailable = (problem: string, cause?: unknown): BlindKvError =>
    new BlindKvError('WASM_UNAVAILABLE', `${url} ${problem}`, { cause })
  const response = await fetch(url, { signal }).catch((cause: unknown) => {
    throw unavailable('could not be fetched. Check the network, and connect-src.', cause)
  })
  const type = response.headers.get('content-type')
  if (!response.ok || type?.startsWith('text/html')) {
    const answer = response.ok ? 'a web page' : `status ${response.status}`
    throw unavailable(`answered with ${answer}. Serve seal.wasm there, or set wasmUrl.`)
  }
  if (type !== 'application/wasm') {
    throw unavailable(`is served as ${type}. Serve it with Content-Type: application/wasm.`)
  }
  try {
    return await WebAssembly.compileStreaming(response)
  } catch (cause) {
    // Browsers word a refusal in their own ways, but they refuse an empty module too.
    const [empty] = await Promise.allSettled([WebAssembly.compile(EMPTY_MODULE)])
    if (empty.status === 'fulfilled') throw unavailable('is damaged. Serve it unchanged.', cause)
    const advice = "WebAssembly is blocked. Add 'wasm-unsafe-eval' to the policy's script-src."
    throw new BlindKvError('WASM_BLOCKED', advice, { cause })
  }
}

function workerFailed(cause: unknown): BlindKvError {
  const message =
    "worker.js did not run. Serve it as JavaScript from the page's own origin (see workerUrl), " +
    "and allow 'self' in the policy's worker-src."
  return new BlindKvError('WORKER_FAILED', message, { cause })
}

function startThread({ workerUrl }: ConnectOptions, events: ThreadEvents): Thread {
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
    compileWasm: (signal) => compileWasm(options, signal),
    startThread: (events) => startThread(options, events),
    indexedDb: indexedDbStore,
    locks: navigator.locks,
  })
}
