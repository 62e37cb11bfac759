import { compose } from 'node:stream'
import { createGzip } from 'node:zlib'
import { bufferOf, decodeRows, type RowChunk } from '../rows/chunk.ts'
import { writeOutput } from './files.ts'
import { rowJson } from './printing.ts'
import { openTarget } from './targets/index.ts'
import type { TargetFlags } from './targets/target.ts'

async function* jsonLines(chunks: AsyncIterable<RowChunk>): AsyncGenerator<string> {
  for await (const chunk of chunks) {
    let text = ''
    for (const row of decodeRows(chunk)) text += rowJson(bufferOf(row.key).toString(), row.value)
    yield text
  }
}

export async function runExport(table: string, file: string, flags: TargetFlags): Promise<void> {
  const lines = jsonLines((await openTarget(flags)).export(table))
  await writeOutput(file, /\.gz$/i.test(file) ? compose(lines, createGzip()) : lines)
}
