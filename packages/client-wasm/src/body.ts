/** Copying more than this at once would stall a page's main thread. */
const LARGE_BYTES = 8 * 2 ** 20

/** What the worker makes for the server. A Blob passes through the main thread uncopied. */
export type Body = Uint8Array | Blob

export function isLarge(bytes: Uint8Array): boolean {
  return bytes.length > LARGE_BYTES
}

export function toBody(bytes: Uint8Array): Body {
  const isInBrowser = 'WorkerGlobalScope' in globalThis
  return isInBrowser && isLarge(bytes) ? new Blob([bytes as BlobPart]) : bytes
}

export async function fromBody(body: Body): Promise<Uint8Array> {
  return body instanceof Blob ? new Uint8Array(await body.arrayBuffer()) : body
}

export function bodyBytes(body: Body): number {
  return body instanceof Blob ? body.size : body.length
}

/** A copy for the app to keep, if that is cheap. */
export function copyIfSmall(body: Body): Uint8Array | undefined {
  return body instanceof Blob || isLarge(body) ? undefined : body.slice()
}
