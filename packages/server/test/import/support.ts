import { mkdir, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import type { TableSettings } from '@blindkv/shared'
import { withSnapshot } from '../../src/disk/snapshot.ts'
import { openSource, type SourceOptions } from '../../src/import/source.ts'
import { stage } from '../../src/import/stage.ts'
import type { Survey } from '../../src/import/survey.ts'
import type { DuplicateRule } from '../../src/import/types.ts'
import { decodeRows } from '../../src/rows/chunk.ts'
import { removeFolder, temporaryFolder } from '../support/server.ts'

type Options = SourceOptions &
  Partial<TableSettings> & { onDuplicate?: DuplicateRule; survey?: Survey }
type Files = Record<string, string | Uint8Array>

/** Writes files, imports some paths into a real staged table, and reads its rows back. */
export async function importedFrom(files: Files, paths: string[], options: Options = {}) {
  const folder = await temporaryFolder()
  try {
    for (const [name, content] of Object.entries(files)) {
      await mkdir(dirname(join(folder, name)), { recursive: true })
      await writeFile(join(folder, name), content)
    }
    const source = await openSource(
      paths.map((path) => join(folder, path)),
      { ...options, data: options.data && join(folder, options.data) },
    )
    const location = join(folder, 'table')
    const settings = {
      engine: 'bucket',
      ignoreCase: source.format === 'hibp',
      kind: source.kind ?? { name: 'values' },
      access: 'public',
      ...options,
    } as const
    const staged = await stage(source, location, settings, options.onDuplicate, options.survey)
    const chunks = await withSnapshot(location, (snapshot) => [...snapshot.chunks()])
    const rows = chunks.flatMap((chunk) => [...decodeRows(chunk)])
    return {
      ...staged,
      table: Object.fromEntries(rows.map((row) => [`${row.key}`, `${row.value}`])),
    }
  } finally {
    await removeFolder(folder)
  }
}

export const imported = (name: string, content: string | Uint8Array, options?: Options) =>
  importedFrom({ [name]: content }, [name], options)

export const rowsOf = async (...args: Parameters<typeof imported>) =>
  (await imported(...args)).table

/** Text in pieces of a given size, never cut inside a CRLF. */
export async function* inPieces(text: string, size: number) {
  for (let at = 0, end = 0; at < text.length; at = end) {
    end = at + size + (text.startsWith('\r\n', at + size - 1) ? 1 : 0)
    yield text.slice(at, end)
  }
}
