/** The files and folders that a command names, as one run of rows. */
import type { Kind } from '@blindkv/shared'
import { BlindKvError, FORMAT } from '@blindkv/shared'
import { chooseFormat } from './choose-format.ts'
import { checkFlags, READERS } from './formats.ts'
import { hashKind, isHashLine, RANGES, rangePrefix } from './hibp.ts'
import { type InputOptions, nameOf, openInput, readBytes, unreadable } from './input.ts'
import { type Entry, entriesAt } from './paths.ts'
import type { Reading } from './reading.ts'
import { firstLines, isFilled } from './text.ts'
import type { Format, Input, ReadOptions } from './types.ts'

export interface SourceOptions extends ReadOptions, Pick<InputOptions, 'encoding'> {
  readonly format?: Format
  /** The data folder, which is never read as rows. */
  readonly data?: string
  /** The key's column if no flag names it and the format has columns. */
  readonly usualKey?: string
  readonly mayBeBlank?: boolean
  /** Bytes read so far, and of how many if that is known. Both are before unzipping. */
  readonly onProgress?: (bytes: number, total: number | undefined) => void
}

/** To be read once. */
export interface Source {
  readonly format: Format
  /** Set if the format fixes it. */
  readonly kind?: Kind
  readonly isSingle: boolean
  read(reading: Reading): Promise<void>
}

/** All the bytes of a file that is to be one value. */
export async function readValue(file: string, options: InputOptions = {}): Promise<Buffer> {
  const limit = FORMAT.bucket.longestValue
  const pieces: Buffer[] = []
  let length = 0
  for await (const piece of readBytes(file, options)) {
    pieces.push(piece)
    length += piece.length
    if (length > limit) {
      throw new BlindKvError('VALUE_TOO_LONG', `${nameOf(file)} is over ${limit} bytes`)
    }
  }
  return Buffer.concat(pieces)
}

/** A folder holds ranges if most of its files are named as ranges are, and one of the first is. */
async function folderFormat(entries: readonly Entry[], options: SourceOptions): Promise<Format> {
  const ranges = entries.filter(({ file, skip }) => !skip && rangePrefix(file))
  if (2 * ranges.length < entries.length) return 'files'
  for (const { file } of ranges.slice(0, 100)) {
    const input = await openInput(file, options).catch(() => {})
    if (input && firstLines(input).some(isHashLine)) return 'hibp'
  }
  return 'files'
}

async function listEntries(
  paths: readonly string[],
  options: SourceOptions,
): Promise<{ entries: Entry[]; format?: Format }> {
  let entries: Entry[] = []
  for (const path of paths) {
    const found = await entriesAt(path, options.data).catch((error) => {
      throw unreadable(path, error)
    })
    if (found.every(({ skip }) => skip)) throw new BlindKvError('BAD_FILE', `${path} has no files`)
    for (const entry of found) entries.push(entry)
  }
  const inFolders = entries.filter(({ inFolder }) => inFolder)
  if (inFolders.length === 0) return { entries, format: options.format }
  if (!options.format && inFolders.length < entries.length) {
    throw new BlindKvError('BAD_USAGE', 'to read files and folders together, name their --format')
  }
  const format = options.format ?? (await folderFormat(entries, options))
  if (format === 'hibp' && inFolders.some(({ file }) => rangePrefix(file))) {
    const skip = 'files that are not ranges'
    entries = entries.map((it) => (it.inFolder && !rangePrefix(it.file) ? { ...it, skip } : it))
  }
  return { entries, format }
}

export async function openSource(
  paths: readonly string[],
  options: SourceOptions,
): Promise<Source> {
  const { entries, format: named } = await listEntries(paths, options)
  const files = entries.filter(({ skip }) => !skip)
  const total = files.reduce((sum, { size }) => sum + size, 0) || undefined
  let bytes = 0
  const inputOptions = {
    encoding: options.encoding,
    onBytes: (more: number) => {
      bytes += more
      options.onProgress?.(bytes, total)
    },
  }
  const readOptions = { ...options, key: options.key ?? options.usualKey }
  const open = async ({ file, size }: Entry): Promise<Input> => {
    const input = await openInput(file, { ...inputOptions, size })
    if (options.mayBeBlank || !input.isShort || isFilled(input.start)) return input
    throw new BlindKvError(
      'BAD_FILE',
      `${nameOf(file)} is blank, as a failed download is. For an empty table, import []`,
    )
  }

  const first = named === 'files' ? undefined : await open(files[0])
  const format = named ?? chooseFormat(first as Input, readOptions)
  checkFlags(format, options)

  async function readEntry(entry: Entry, reading: Reading): Promise<void> {
    if (entry.skip) return reading.skipped(0, entry.skip)
    if (format === 'files') {
      return reading.row(
        0,
        entry.name,
        await readValue(entry.file, { ...inputOptions, size: entry.size }),
      )
    }
    const input = entry === files[0] ? (first as Input) : await open(entry)
    const own = named ?? chooseFormat(input, readOptions)
    if (own !== format) {
      throw new BlindKvError('BAD_FILE', `it is ${own}, and ${nameOf(files[0].file)} is ${format}`)
    }
    reading.countLines(await READERS[format](input, readOptions, reading))
  }

  return {
    format,
    kind:
      format === 'hibp'
        ? { name: 'passwords', hash: hashKind(first as Input) }
        : format === 'credentials'
          ? { name: format }
          : undefined,
    isSingle: entries.length === 1 && !entries[0].inFolder,
    async read(reading) {
      const ranges = format === 'hibp' ? files.filter(({ file }) => rangePrefix(file)).length : 0
      if (ranges > 0 && ranges < RANGES) {
        reading.note(
          `these are ${ranges} of ${RANGES} ranges: a password in another counts as safe`,
        )
      }
      for (const entry of entries) {
        reading.beginFile(nameOf(entry.file), !entry.skip)
        await readEntry(entry, reading)
      }
    },
  }
}
