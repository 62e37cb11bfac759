import { BlindKvError } from '@blindkv/shared'
import { readCredentials } from './credentials.ts'
import { readCsv } from './csv.ts'
import { readHibp } from './hibp.ts'
import { readJson, readJsonLines, readMap } from './json.ts'
import { readHosts, readLines } from './lines.ts'
import type { Format, FormatReader, ReadOptions } from './types.ts'

export const READERS: Readonly<Record<Exclude<Format, 'files'>, FormatReader>> = {
  csv: readCsv,
  json: readJson,
  jsonl: readJsonLines,
  map: readMap,
  lines: readLines,
  hosts: readHosts,
  hibp: readHibp,
  credentials: readCredentials,
}

export const FORMATS_WITH_COLUMNS: readonly Format[] = ['csv', 'json', 'jsonl', 'map']

const TAKEN_BY: Readonly<Record<keyof ReadOptions, readonly Format[]>> = {
  key: FORMATS_WITH_COLUMNS,
  numberRows: ['csv', 'json', 'jsonl'],
  value: FORMATS_WITH_COLUMNS,
  separator: ['csv', 'credentials'],
  columns: ['csv'],
  headerLine: ['csv'],
  quote: ['csv'],
  escape: ['csv'],
  shortRows: ['csv'],
  minCount: ['hibp'],
}

/** A flag that did nothing would leave its user with other rows than they meant. */
export function checkFlags(format: Format, options: ReadOptions): void {
  for (const [name, formats] of Object.entries(TAKEN_BY)) {
    if (options[name as keyof ReadOptions] === undefined || formats.includes(format)) continue
    const flag = name.replace(/[A-Z]/, (letter) => `-${letter.toLowerCase()}`)
    throw new BlindKvError('BAD_USAGE', `--${flag} does not apply to the ${format} format`)
  }
}
