import { BlindKvError } from '@blindkv/shared'
import type { Transfer } from './http/link.ts'
import { reasonOf } from './http/response.ts'
import type { ConnectOptions } from './options.ts'
import type { Download } from './platform.ts'

const HOW_TO_BUNDLE = 'In a bundle, set wasmUrl to a copy of @blindkv/client-wasm/seal.wasm.'

const EMPTY_MODULE = new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0])

function wasmUnavailable(
  place: string,
  problem: string,
  details?: { cause?: unknown; status?: number },
): BlindKvError {
  return new BlindKvError('WASM_UNAVAILABLE', `${place} ${problem}`, details)
}

/** The error for a file that arrived whole, and did not compile. */
async function compileError(place: string, cause: unknown): Promise<BlindKvError> {
  // Browsers word a refusal in their own ways, but they refuse an empty module too.
  try {
    await WebAssembly.compile(EMPTY_MODULE)
    return wasmUnavailable(place, 'is damaged. Use an unchanged copy of seal.wasm.', { cause })
  } catch {
    const advice = "WebAssembly is blocked. Add 'wasm-unsafe-eval' to the policy's script-src."
    return new BlindKvError('WASM_BLOCKED', advice, { cause })
  }
}

async function fetchWasm(url: string, name: string, signal: AbortSignal): Promise<Response> {
  const response = await fetch(url, { signal }).catch((cause: unknown) => {
    const problem = `could not be fetched: ${reasonOf(cause)}. Check the network, and connect-src.`
    throw wasmUnavailable(name, problem, { cause })
  })
  const { ok, status } = response
  const type = response.headers.get('content-type')
  if (ok && type === 'application/wasm') return response
  let problem = `is served as ${type}. Serve it with Content-Type: application/wasm.`
  if (!ok || type?.startsWith('text/html')) {
    const advice = ok || status === 404 ? ' Serve seal.wasm there, or set wasmUrl.' : ''
    problem = `answered with ${ok ? 'a web page' : `status ${status}`}.${advice}`
  }
  throw wasmUnavailable(name, problem, { status })
}

async function follow(response: Response, transfer: Transfer, download: Download): Promise<void> {
  transfer.expect('stalled in its download')
  const reader = response.body?.getReader()
  let total = 0
  for (let piece = await reader?.read(); piece?.value; piece = await reader?.read()) {
    total += piece.value.length
    transfer.moved(piece.value.length)
    download.onReceived(total)
  }
}

/** Compiles seal.wasm as it arrives. */
function downloadWasm(url: string, download: Download): Promise<WebAssembly.Module> {
  const name = url.startsWith('data:') ? 'the data URL of seal.wasm' : url
  return download.link.watch(name, download.signal, async (transfer) => {
    const response = await fetchWasm(url, name, transfer.signal)
    // The compiler reports a cut connection as it does a damaged file. A second reader can tell.
    const [arrived, compiled] = await Promise.allSettled([
      follow(response.clone(), transfer, download),
      WebAssembly.compileStreaming(response),
    ])
    if (compiled.status === 'fulfilled') return compiled.value
    if (arrived.status === 'fulfilled') throw await compileError(name, compiled.reason)
    const cause = arrived.reason
    const message = `${name} broke off in its download: ${reasonOf(cause)}`
    throw new BlindKvError('NETWORK_ERROR', message, { cause })
  })
}

async function readWasm(place: string): Promise<WebAssembly.Module> {
  // Not imported, since the entry for browsers comes here too: under Jest's jsdom.
  const { readFile } = globalThis.process.getBuiltinModule('node:fs/promises')
  const { fileURLToPath } = globalThis.process.getBuiltinModule('node:url')
  let bytes: BufferSource
  try {
    bytes = await readFile(place.startsWith('file:') ? fileURLToPath(place) : place)
  } catch (cause) {
    throw wasmUnavailable('seal.wasm', `could not be read: ${cause}. ${HOW_TO_BUNDLE}`, { cause })
  }
  return WebAssembly.compile(bytes).catch(async (cause: unknown) => {
    throw await compileError(place, cause)
  })
}

/** Where seal.wasm is, and how to tell a place on disk from one on the network. */
interface WasmSource extends Pick<ConnectOptions, 'wasmUrl'> {
  /** The package's own copy. It throws in a bundle that has no `import.meta`. */
  packaged(): URL
  isOnDisk(place: string): boolean
}

export async function compileWasm(
  { wasmUrl, packaged, isOnDisk }: WasmSource,
  download: Download,
): Promise<WebAssembly.Module> {
  let place: string
  try {
    place = String(wasmUrl ?? packaged())
  } catch (cause) {
    throw wasmUnavailable('seal.wasm', `was left out by the bundler. ${HOW_TO_BUNDLE}`, { cause })
  }
  return isOnDisk(place) ? readWasm(place) : downloadWasm(place, download)
}
