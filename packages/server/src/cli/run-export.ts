import { createWriteStream } from 'node:fs'
import { rename, rm } from 'node:fs/promises'
import { pipeline } from 'node:stream/promises'
import { createGzip } from 'node:zlib'
import { bufferOf, decodeRows, type RowChunk } from '../rows/chunk.ts'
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
  if (file === '-') return pipeline(lines, process.stdout, { end: false })
  // An export that fails must not replace a good one.
  const draft = `${file}.${process.pid}.partial`
  const output = createWriteStream(draft, { mode: 0o600, flush: true })
  try {
    await (/\.gz$/i.test(file) ? pipeline(lines, createGzip(), output) : pipeline(lines, output))
    await rename(draft, file)
  } finally {
    await rm(draft, { force: true })
  }
}
