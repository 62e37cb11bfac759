import { isUtf8 } from 'node:buffer'

/** One line of JSON Lines, as `import` and `batch` read it. An absent value is null. */
export function rowJson(key: string, value: Uint8Array | undefined): string {
  if (!value) return `${JSON.stringify({ key, value: null })}\n`
  const bytes = Buffer.from(value.buffer, value.byteOffset, value.length)
  const row = isUtf8(bytes)
    ? { key, value: bytes.toString() }
    : { key, valueBase64: bytes.toString('base64') }
  return `${JSON.stringify(row)}\n`
}
