import { isUtf8 } from 'node:buffer'
import { bufferOf } from '../rows/chunk.ts'

/** One line of JSON Lines, as `import` and `batch` read it. An absent value is null. */
export function rowJson(key: string, value: Uint8Array | undefined): string {
  if (!value) return `${JSON.stringify({ key, value: null })}\n`
  const bytes = bufferOf(value)
  const row = isUtf8(bytes)
    ? { key, value: bytes.toString() }
    : { key, valueBase64: bytes.toString('base64') }
  return `${JSON.stringify(row)}\n`
}
