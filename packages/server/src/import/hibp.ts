/** Pwned Passwords: the key is the hash, and the value is the count in plain decimal. */
import { basename } from 'node:path'
import { firstLines, forEachLine, quote } from './text.ts'
import type { FormatReader, Input } from './types.ts'

const ROW = /^\s*([0-9a-f]{27,40})\s*:\s*(\d{1,15}|\d{1,3}(?:,\d{3}){1,4})\s*$/i
const EXPORTED_ROW = /^\{"key":"([0-9a-f]{32,40})","value":"(\d{1,15})"\}$/i
const PREFIX_DIGITS = 5
const KINDS: Readonly<Record<number, 'sha1' | 'ntlm'>> = { 40: 'sha1', 32: 'ntlm' }

export const RANGES = 16 ** PREFIX_DIGITS

export const isHashLine = (content: string): boolean => ROW.test(content)

/** A range's file is named for the five digits that its hashes lack. */
export function rangePrefix(file: string): string | undefined {
  return /^[0-9a-f]{5}(?=(?:\.txt)?(?:\.gz)?$)/i.exec(basename(file))?.[0]
}

function parseLine(content: string, prefix = ''): [hash: string, count: string] | undefined {
  const [, digits, count] = ROW.exec(content) ?? EXPORTED_ROW.exec(content) ?? []
  if (!digits) return
  const hash = KINDS[digits.length] ? digits : prefix + digits
  return KINDS[hash.length] && [hash, count]
}

/** Which list a file is, by its first hash. The table then refuses any of the other kind. */
export function hashKind(input: Input): 'sha1' | 'ntlm' {
  const rows = firstLines(input).map((line) => parseLine(line.trim(), rangePrefix(input.file)))
  return KINDS[rows.find(Boolean)?.[0].length ?? 40]
}

function explain(content: string): string {
  const digits = ROW.exec(content)?.[1].length ?? 0
  return KINDS[digits + PREFIX_DIGITS]
    ? 'this is a range reply, which lacks the first five digits: name its file for them, as 5BAA6.txt'
    : `expected HASH:COUNT, found ${quote(content)}`
}

export const readHibp: FormatReader = ({ file, text }, { minCount = 1 }, sink) => {
  const tooRare = minCount > 1 ? `hashes seen fewer than ${minCount} times` : 'hashes with count 0'
  const prefix = rangePrefix(file)
  return forEachLine(text, sink, (content, line) => {
    const row = parseLine(content, prefix)
    if (!row) return sink.problem(line, explain(content))
    const count = Number(row[1].replaceAll(',', ''))
    if (count === 0 || count < minCount) sink.skipped(line, tooRare, content)
    else sink.row(line, row[0], `${count}`)
  })
}
