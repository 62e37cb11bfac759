import { BlindKvError } from '@blindkv/shared'
import type { Transfer } from './http/link.ts'
import { reasonOf } from './http/response.ts'
import type { Download } from './platform.ts'

const EMPTY_MODULE = new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0])

export function wasmUnavailable(
  place: string,
  problem: string,
  details?: { cause?: unknown; status?: number },
): BlindKvError {
  return new BlindKvError('WASM_UNAVAILABLE', `${place} ${problem}`, details)
}

/** The error for a file that arrived whole, and did not compile. */
export async function compileError(place: string, cause: unknown): Promise<BlindKvError> {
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
  let total = 0
  const write = ({ length }: Uint8Array): void => {
    total += length
    transfer.moved(length)
    download.onReceived(total)
  }
  transfer.expect('stalled in its download')
  await response.body?.pipeTo(new WritableStream({ write }))
}

/** Compiles seal.wasm as it arrives. */
export function downloadWasm(url: string, download: Download): Promise<WebAssembly.Module> {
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
