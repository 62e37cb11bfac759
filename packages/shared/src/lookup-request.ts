import { bytesToHex, concatBytes, hexToBytes } from '@noble/hashes/utils.js'
import { BlindKvError } from './errors/index.ts'

const MANIFEST_ID_BYTES = 16
const KEY_ID_BYTES = 32
export const LOOKUP_HEADER_BYTES = MANIFEST_ID_BYTES + KEY_ID_BYTES

/** The body of `POST /v1/tables/:table/lookup`. The response is one reply for each query. */
export interface LookupRequest {
  readonly manifestId: string
  /** From `POST /v1/keys/:preset`: 64 hex digits. */
  readonly keyId: string
  /** One or more queries, end to end. */
  readonly queries: Uint8Array
}

export function encodeLookupRequest(request: LookupRequest): Uint8Array {
  return concatBytes(hexToBytes(request.manifestId), hexToBytes(request.keyId), request.queries)
}

export function decodeLookupRequest(body: Uint8Array): LookupRequest {
  if (body.length <= LOOKUP_HEADER_BYTES) {
    throw new BlindKvError('BAD_QUERY', `a lookup of ${body.length} bytes holds no query`)
  }
  return {
    manifestId: bytesToHex(body.subarray(0, MANIFEST_ID_BYTES)),
    keyId: bytesToHex(body.subarray(MANIFEST_ID_BYTES, LOOKUP_HEADER_BYTES)),
    queries: body.subarray(LOOKUP_HEADER_BYTES),
  }
}
