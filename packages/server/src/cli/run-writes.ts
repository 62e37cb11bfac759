import { createReadStream } from 'node:fs'
import { BlindKvError, FORMAT } from '@blindkv/shared'
import { readText } from '../import/input.ts'
import { syntaxProblem } from '../import/json-text.ts'
import { Problems } from '../import/problems.ts'
import { forEachLine } from '../import/text.ts'
import { checkTableName } from '../store/limits.ts'
import { checkBatchSize, LONGEST_BATCH_BYTES, MOST_BATCH_WRITES } from '../tables/rows.ts'
import { encodeWrites } from '../tables/writes.ts'
import { adminRequest, tablePath } from './admin-client.ts'
import { counted } from './units.ts'

/** Keys travel in the body, where no proxy rewrites `..` or `%2F`. Resolves to the new version. */
async function send(url: string, table: string, rows: Uint8Array): Promise<number> {
  checkTableName(table)
  const response = await adminRequest(url, 'POST', `${tablePath(table)}/batch`, { body: [rows] })
  return ((await response.json()) as { version: number }).version
}

export async function readValue(file: string): Promise<Buffer> {
  const limit = FORMAT.bucket.longestValue
  const pieces: Buffer[] = []
  let length = 0
  for await (const piece of file === '-' ? process.stdin : createReadStream(file)) {
    pieces.push(piece)
    length += piece.length
    if (length > limit) throw new BlindKvError('VALUE_TOO_LONG', `the value is over ${limit} bytes`)
  }
  return Buffer.concat(pieces)
}

export async function sendWrites(url: string, table: string, writes: unknown[]): Promise<void> {
  report(table, writes.length, await send(url, table, encodeWrites(writes)))
}

function report(table: string, writes: number, version: number): void {
  console.log(`Applied ${counted(writes, 'write')}; ${table} is at version ${version}.`)
}

export async function sendBatchFile(url: string, table: string, file: string): Promise<void> {
  const problems = new Problems()
  const writes: Uint8Array[] = []
  let bytes = 0
  const reading = forEachLine(readText(file), (content, line) => {
    const problem = syntaxProblem(content)
    if (problem) return problems.add(line, problem)
    try {
      const write = encodeWrites([JSON.parse(content)])
      writes.push(write)
      bytes += write.length
    } catch (error) {
      if (!(error instanceof BlindKvError)) throw error
      problems.add(line, error.message.replace(/^write 1[,:] /, ''))
    }
    if (writes.length > MOST_BATCH_WRITES || bytes > LONGEST_BATCH_BYTES) {
      checkBatchSize(Buffer.concat(writes))
    }
  })
  await problems.check(reading)
  report(table, writes.length, await send(url, table, Buffer.concat(writes)))
}
