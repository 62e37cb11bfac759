// Files that the commands make. They may hold secrets, so none is left behind half done.
import { randomUUID } from 'node:crypto'
import { createWriteStream, mkdtempSync, rmSync, statSync } from 'node:fs'
import { rename } from 'node:fs/promises'
import { constants, tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import type { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { BlindKvError } from '@blindkv/shared'
import { syncPath } from '../disk/folder.ts'

/** The path is gone when the process ends, even if it is interrupted. */
function removeAtExit(path: string): string {
  process.once('exit', () => rmSync(path, { recursive: true, force: true }))
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.once(signal, () => process.exit(128 + constants.signals[signal]))
  }
  return path
}

export const scratchFolder = (): string => removeAtExit(mkdtempSync(join(tmpdir(), 'blindkv-')))

/** Writes standard output for `-`. A file is its owner's alone, and replaces another only once whole. */
export async function writeOutput(
  file: string,
  content: Readable | AsyncIterable<Uint8Array | string>,
): Promise<void> {
  if (file === '-') return pipeline(content, process.stdout, { end: false })
  if (statSync(file, { throwIfNoEntry: false })?.isFile() === false) {
    throw new BlindKvError('BAD_USAGE', `${file} is not a file: name one, or - for standard output`)
  }
  const draft = removeAtExit(`${file}.${randomUUID()}.partial`)
  try {
    await pipeline(content, createWriteStream(draft, { flags: 'wx', mode: 0o600, flush: true }))
    await rename(draft, file)
    await syncPath(dirname(file))
  } catch (error) {
    const { syscall, message } = error as NodeJS.ErrnoException
    if (!syscall) throw error
    throw new BlindKvError('BAD_FILE', `cannot write ${file}: ${message.replace(draft, file)}`)
  }
}
