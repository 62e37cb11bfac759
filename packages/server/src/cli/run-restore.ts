import { createReadStream } from 'node:fs'
import { type FileHandle, open, stat, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { BlindKvError } from '@blindkv/shared'
import { readBackup } from '../backup/tables.ts'
import { codedError } from '../errors.ts'
import { CHUNK_BYTES } from '../rows/chunk.ts'
import { type TableCopy, wouldReplace } from '../tables/copy.ts'
import { scratchFolder } from './files.ts'
import { counted } from './printing.ts'
import { Progress } from './progress.ts'
import type { BackupFlags } from './run-backup.ts'
import { openTarget } from './targets/index.ts'

export interface RestoreFlags extends BackupFlags {
  readonly force?: boolean
}

/** A backup is read twice, so one from a pipe is kept in a file meanwhile. */
async function openBackup(file: string): Promise<FileHandle> {
  if (file !== '-' && (await stat(file)).isFile()) return open(file)
  const kept = join(scratchFolder(), 'backup')
  await writeFile(kept, file === '-' ? process.stdin : createReadStream(file), { mode: 0o600 })
  return open(kept)
}

async function* tablesIn(
  backup: FileHandle,
  progress: Progress,
  label: string,
): AsyncGenerator<TableCopy> {
  const stream = backup.createReadStream({ start: 0, autoClose: false, highWaterMark: CHUNK_BYTES })
  try {
    yield* readBackup(progress.track(label, stream))
  } finally {
    progress.stop()
  }
}

function chosenAmong(held: string[], asked: string[] = held): string[] {
  const missing = asked.find((name) => !held.includes(name))
  if (missing === undefined) return held.filter((name) => asked.includes(name))
  const message = `the backup has no table named ${missing}. It has ${held.join(', ')}`
  throw new BlindKvError('UNKNOWN_TABLE', message)
}

function report({ name, takenAt, settings: { access } }: TableCopy, rows: number): void {
  console.log(`Restored ${name} as of ${takenAt}: ${counted(rows, 'row')}, access ${access}.`)
  if (access !== 'grants') return
  console.log('  Grants that were revoked since then work again, so repeat those revocations.')
}

export async function runRestore(file: string, flags: RestoreFlags): Promise<void> {
  const { force = false } = flags
  const target = await openTarget(flags)
  await using backup = await openBackup(file).catch((error: Error) => {
    throw new BlindKvError('BAD_FILE', `cannot read the backup: ${error.message}`)
  })
  const progress = new Progress()
  const held = await Array.fromAsync(tablesIn(backup, progress, 'Checking'), ({ name }) => name)
  const waiting = new Set(chosenAmong(held, flags.table))

  await using restoration = await target.beginRestore()
  const taken = (await target.tableNames()).filter((name) => waiting.has(name))
  if (taken.length > 0 && !force) throw wouldReplace(taken)
  try {
    for await (const table of tablesIn(backup, progress, 'Restoring')) {
      if (!waiting.has(table.name)) continue
      const rows = await restoration.restore(table, force)
      progress.stop()
      report(table, rows)
      waiting.delete(table.name)
      if (waiting.size === 0) break
    }
  } catch (error) {
    const { code, message } = codedError(error)
    throw new BlindKvError(code, `${message}. Still to restore: ${[...waiting].join(', ')}`)
  }
}
