import { extname } from 'node:path'
import { BlindKvError } from '@blindkv/shared'
import { readCredentials } from './credentials.ts'
import { readCsv } from './csv.ts'
import { looksLikeHibp, readHibp } from './hibp.ts'
import { type InputOptions, readText } from './input.ts'
import { readJson, readJsonLines } from './json.ts'
import { readLines } from './lines.ts'
import { peek } from './text.ts'
import type { Format, FormatReader, ReadOptions, RowSink } from './types.ts'

const READERS: Readonly<Record<Format, { read: FormatReader; takes: (keyof ReadOptions)[] }>> = {
  csv: { read: readCsv, takes: ['key', 'value', 'separator'] },
  json: { read: readJson, takes: ['key', 'value'] },
  jsonl: { read: readJsonLines, takes: ['key', 'value'] },
  lines: { read: readLines, takes: [] },
  hibp: { read: readHibp, takes: ['minCount'] },
  credentials: { read: readCredentials, takes: ['separator'] },
}

const FLAGS: Readonly<Record<keyof ReadOptions, string>> = {
  key: '--key',
  value: '--value',
  separator: '--separator',
  minCount: '--min-count',
}

const EXTENSIONS: Readonly<Record<string, Format>> = {
  '.csv': 'csv',
  '.tsv': 'csv',
  '.psv': 'csv',
  '.json': 'json',
  '.jsonl': 'jsonl',
  '.ndjson': 'jsonl',
}

export interface SourceOptions extends ReadOptions, InputOptions {
  readonly format?: Format
}

/** An opened file, to be read once. */
export interface Source {
  readonly format: Format
  /** It has no text at all, not even a header. */
  readonly isBlank: boolean
  read(sink: RowSink): Promise<void>
}

function guessFormat(file: string, start: string, options: ReadOptions): Format {
  const extension = extname(file.toLowerCase().replace(/\.gz$/, ''))
  if (EXTENSIONS[extension]) return EXTENSIONS[extension]
  if (looksLikeHibp(start)) return 'hibp'
  if (extension === '.txt') {
    return (options.key ?? options.value ?? options.separator) === undefined ? 'lines' : 'csv'
  }
  if (/^\s*\{.*\}\s*$/.test(start.trimStart().split(/[\r\n]/, 1)[0])) return 'jsonl'
  return /^\s*[[{]/.test(start) ? 'json' : 'csv'
}

export async function openSource(file: string, options: SourceOptions): Promise<Source> {
  const { head, all, complete } = await peek(readText(file, options), 2 ** 16)
  const start = head.join('')
  // UTF-16 without a byte-order mark is valid UTF-8, with a NUL beside each letter.
  if (start.slice(0, 2).includes('\0')) {
    throw new BlindKvError(
      'BAD_FILE',
      'the text starts with NUL: for UTF-16, add --encoding utf-16le',
    )
  }
  const format = options.format ?? guessFormat(file, start, options)
  const { read, takes } = READERS[format]
  for (const [name, flag] of Object.entries(FLAGS) as [keyof ReadOptions, string][]) {
    if (options[name] === undefined || takes.includes(name)) continue
    throw new BlindKvError('BAD_USAGE', `${flag} does not apply to the ${format} format`)
  }
  return {
    format,
    isBlank: complete && start.trim() === '',
    read: (sink) => read(all, options, sink),
  }
}
