import { isUtf8 } from 'node:buffer'
import { bufferOf } from '../rows/chunk.ts'

const UNITS = ['B', 'kB', 'MB', 'GB', 'TB']

export function formatBytes(bytes: number): string {
  const rounded = Number(bytes.toPrecision(3))
  const power = Math.min(Math.floor(Math.log10(Math.max(rounded, 1)) / 3), UNITS.length - 1)
  return `${rounded / 1000 ** power} ${UNITS[power]}`
}

export const formatCount = (count: number): string => count.toLocaleString('en-US')

export function counted(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`
}

/** One line of JSON Lines, as `import` and `batch` read it. An absent value is null. */
export function rowJson(key: string, value: Uint8Array | undefined): string {
  if (!value) return `${JSON.stringify({ key, value: null })}\n`
  const bytes = bufferOf(value)
  const row = isUtf8(bytes)
    ? { key, value: bytes.toString() }
    : { key, valueBase64: bytes.toString('base64') }
  return `${JSON.stringify(row)}\n`
}
