/** The names inside a data folder, its format version and its lock. */

import { existsSync } from 'node:fs'
import {
  type FileHandle,
  mkdir,
  open,
  readdir,
  readFile,
  rename,
  rm,
  writeFile,
} from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import type { TableSettings } from '@blindkv/shared'
import { BlindKvError, tableSettingsSchema } from '@blindkv/shared'
import { tryLock } from 'fs-native-extensions'
import * as v from 'valibot'
import type { TableLocation } from './types.ts'

const FORMAT_VERSION = 2
const FORMAT_FILE = 'blindkv.json'
const LOCK_FILE = 'blindkv.lock'
export const TABLES = 'tables'
export const STAGING = 'staging'
export const OWNER_ONLY = 0o700

/** The folder `tables/NAME.GENERATION`. A name's highest generation is its table. */
interface TableEntry {
  readonly name: string
  readonly generation: number
  readonly location: TableLocation
}

export function tableLocation(directory: string, name: string, generation: number): TableLocation {
  return join(directory, TABLES, `${name}.${generation}`)
}

export const dataFile = (location: TableLocation): string => join(location, 'data.mdb')

/** Fixed for a generation. Kept outside LMDB too, so that a damaged table's successor has them. */
export const settingsFile = (location: TableLocation): string => join(location, 'settings.json')

export function readSettings(location: TableLocation): Promise<TableSettings | undefined> {
  return readFile(settingsFile(location), 'utf8')
    .then((text) => v.parse(tableSettingsSchema, JSON.parse(text)))
    .catch(() => undefined)
}

export const tableNameAt = (location: TableLocation): string =>
  basename(location).replace(/\.\d+$/, '')

export const isStaged = (location: TableLocation): boolean =>
  basename(dirname(location)) === STAGING

/** Every generation of every table, oldest first. */
export async function listEntries(directory: string): Promise<TableEntry[]> {
  const entries = (await readdir(join(directory, TABLES))).flatMap((file) => {
    const [, name, generation] = /^(.+)\.(\d+)$/.exec(file) ?? []
    const location = join(directory, TABLES, file)
    return name ? [{ name, generation: Number(generation), location }] : []
  })
  return entries.sort((a, b) => a.generation - b.generation)
}

export function newestEntries(entries: readonly TableEntry[]): Map<string, TableLocation> {
  return new Map(entries.map(({ name, location }) => [name, location]))
}

export const remove = (path: string): Promise<void> => rm(path, { recursive: true, force: true })

/** Puts a file's bytes, or a folder's names, on disk. */
export async function syncPath(path: string): Promise<void> {
  const handle = await open(path, 'r')
  await handle.sync().finally(() => handle.close())
}

/** Replaces a small file whole, durably. */
export async function writeJson(path: string, value: unknown): Promise<void> {
  await writeFile(`${path}.new`, `${JSON.stringify(value)}\n`, { flush: true, mode: 0o600 })
  await rename(`${path}.new`, path)
  await syncPath(dirname(path))
}

/** The folder's format. Refuses one that this release cannot read. */
export async function checkFormat(directory: string): Promise<number> {
  const path = join(directory, FORMAT_FILE)
  if (!existsSync(path)) {
    throw new BlindKvError('BAD_DATA_FOLDER', `${directory} is not a blindkv data folder`)
  }
  const text = await readFile(path, 'utf8')
  const format = await Promise.resolve(text)
    .then((json) => JSON.parse(json).format)
    .catch(() => undefined)
  if (!Number.isInteger(format) || format < 1) {
    throw new BlindKvError('BAD_DATA_FOLDER', `${path} does not name a format version`)
  }
  if (format > FORMAT_VERSION) {
    throw new BlindKvError(
      'DATA_FOLDER_TOO_NEW',
      `${directory} has format ${format}, and this release reads up to ${FORMAT_VERSION}: upgrade blindkv`,
    )
  }
  return format
}

function checkUnused(directory: string): undefined {
  // Leftovers in these two are deleted at each start, so they must not be someone else's.
  const taken = [TABLES, STAGING].find((name) => existsSync(join(directory, name)))
  if (taken) {
    throw new BlindKvError(
      'BAD_DATA_FOLDER',
      `${directory} holds "${taken}" but no ${FORMAT_FILE}: choose an empty folder`,
    )
  }
}

/**
 * Creates the folder if need be, and owns it until the handle is closed. The kernel holds the
 * lock, so it ends with the process however that ends.
 */
export async function claimFolder(directory: string): Promise<FileHandle> {
  await mkdir(directory, { recursive: true, mode: OWNER_ONLY })
  const lock = await open(join(directory, LOCK_FILE), 'a', 0o600)
  try {
    if (!tryLock(lock.fd)) {
      throw new BlindKvError(
        'DATA_FOLDER_IN_USE',
        `another blindkv process is using ${directory}: stop it, or write through it with --url`,
      )
    }
    const formatFile = join(directory, FORMAT_FILE)
    const format = existsSync(formatFile) ? await checkFormat(directory) : checkUnused(directory)
    // First, since an earlier release would write to a table without keeping its digest.
    if (format !== FORMAT_VERSION) await writeJson(formatFile, { format: FORMAT_VERSION })
    for (const name of [TABLES, STAGING]) {
      await mkdir(join(directory, name), { recursive: true, mode: OWNER_ONLY })
    }
    await syncPath(directory)
    return lock
  } catch (error) {
    await lock.close()
    throw error
  }
}
