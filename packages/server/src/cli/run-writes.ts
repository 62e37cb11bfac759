import { BlindKvError } from '@blindkv/shared'
import { namedColumns } from '../import/columns.ts'
import { Reading } from '../import/reading.ts'
import { openSource, type SourceOptions } from '../import/source.ts'
import { bytesOf } from '../import/stage.ts'
import type { Format, RowValue } from '../import/types.ts'
import { encodeWrites } from '../rows/writes.ts'
import { checkBatchSize, LONGEST_BATCH_BYTES, MOST_BATCH_WRITES } from '../tables/admit.ts'
import { adminJson, tablePath } from './admin-client.ts'
import { accountFacts, formatFacts } from './import-summary.ts'
import type { ServerFlags } from './options.ts'
import { counted } from './printing.ts'

/** Keys travel in the body, where no proxy rewrites `..` or `%2F`. */
async function send(
  server: ServerFlags,
  table: string,
  rows: Uint8Array,
  count: number,
): Promise<void> {
  const path = tablePath(table, 'batch')
  const { version } = await adminJson<{ version: number }>(server, 'POST', path, { body: [rows] })
  console.log(`Applied ${counted(count, 'write')}; ${table} is at version ${version}.`)
}

export function sendWrites(server: ServerFlags, table: string, writes: unknown[]): Promise<void> {
  return send(server, table, encodeWrites(writes), writes.length)
}

/** A row whose columns are those of a write. In CSV every cell is text, and none is left out. */
function spelledWrite(format: Format, json: string): unknown {
  const row: Record<string, string | null> = JSON.parse(json)
  if (format !== 'csv') return row
  const cells = Object.entries(row).map(([name, cell]) => [name.toLowerCase(), cell ?? ''])
  const { delete: mark = '', value, valuebase64, ...others } = Object.fromEntries(cells)
  if (!/^(?:|0|false|1|true)$/i.test(mark)) return { ...others, delete: mark }
  if (/^(?:1|true)$/i.test(mark)) return { ...others, delete: true, value: value || undefined }
  return valuebase64
    ? { ...others, valueBase64: valuebase64, value: value || undefined }
    : { ...others, value }
}

function encodeWrite(write: unknown): Uint8Array {
  try {
    return encodeWrites([write])
  } catch (error) {
    if (!(error instanceof BlindKvError) || error.code !== 'BAD_REQUEST') throw error
    throw new BlindKvError('BAD_ROWS', error.message.replace(/^write 1[,:] /, ''))
  }
}

/** With `--key` or `--value`, or in a format without columns, each row is a put. */
export async function sendBatch(
  table: string,
  files: string[],
  flags: ServerFlags & SourceOptions,
): Promise<void> {
  const spellsWrites = namedColumns(flags).length === 0 && flags.format !== 'map'
  const usualKey = spellsWrites ? 'key' : undefined
  const source = await openSource(files, { ...flags, usualKey, mayBeBlank: true })
  const writeOf = (key: string, value: RowValue): unknown =>
    spellsWrites && typeof value === 'object' && 'json' in value
      ? spelledWrite(source.format, value.json)
      : { key, value: bytesOf(value) }
  const writes: Uint8Array[] = []
  let bytes = 0
  const reading = new Reading(source.isSingle, (key, value) => {
    const write = encodeWrite(writeOf(key, value))
    bytes += write.length
    if (writes.push(write) > MOST_BATCH_WRITES || bytes > LONGEST_BATCH_BYTES) {
      checkBatchSize(Buffer.concat(writes))
    }
  })
  const account = await reading.check(source.read(reading))
  await send(flags, table, Buffer.concat(writes), writes.length)
  console.log(formatFacts(accountFacts(source.format, account)).join('\n'))
}
