import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { openSource, type SourceOptions } from '../../src/import/formats.ts'
import { stageFile } from '../../src/import/stage-file.ts'
import { decodeRows, type TableSettings, withSnapshot } from '../../src/store/index.ts'
import { removeFolder, temporaryFolder } from '../support/server.ts'

type Options = SourceOptions & Partial<TableSettings>

/** Imports a file into a real staged table, and reads its rows back. */
export async function imported(name: string, content: string | Uint8Array, options: Options = {}) {
  const folder = await temporaryFolder()
  try {
    await writeFile(join(folder, name), content)
    const location = join(folder, 'table')
    const settings = {
      engine: 'bucket',
      ignoreCase: false,
      content: 'rows',
      access: 'public',
      ...options,
    } as const
    const report = await stageFile(
      await openSource(join(folder, name), options),
      location,
      settings,
    )
    const chunks = await withSnapshot(location, (snapshot) => [...snapshot.chunks()])
    const rows = chunks.flatMap((chunk) => [...decodeRows(chunk)])
    return {
      ...report,
      rows: Object.fromEntries(rows.map((row) => [`${row.key}`, `${row.value}`])),
    }
  } finally {
    await removeFolder(folder)
  }
}

export const rowsOf = async (...args: Parameters<typeof imported>) => (await imported(...args)).rows
