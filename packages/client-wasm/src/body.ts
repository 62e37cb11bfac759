/** Sending a longer array holds up the main thread, and cannot report progress. */
const LONGEST_ARRAY_BODY = 2 ** 17

/** Copying more than this at once would stall a page's main thread. */
export const LONGEST_COPY = 8 * 2 ** 20

/** What the worker makes for the server. A Blob passes through the main thread uncopied. */
export type Body = Uint8Array | Blob

export function isLong(body: Body): boolean {
  return bodyBytes(body) > LONGEST_ARRAY_BODY
}

export function toBody(bytes: Uint8Array): Body {
  const isInBrowser = 'WorkerGlobalScope' in globalThis
  return isInBrowser && isLong(bytes) ? new Blob([bytes as BlobPart]) : bytes
}

export async function fromBody(body: Body): Promise<Uint8Array> {
  return body instanceof Blob ? new Uint8Array(await body.arrayBuffer()) : body
}

export function bodyBytes(body: Body): number {
  return body instanceof Blob ? body.size : body.length
}

export function isLarge(body: Body): boolean {
  return bodyBytes(body) > LONGEST_COPY
}

/** A copy for the app to keep, if that is cheap. */
export async function copyIfSmall(body: Body): Promise<Uint8Array | undefined> {
  return isLarge(body) ? undefined : fromBody(body.slice())
}
