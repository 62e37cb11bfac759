import { forEachLine, quote } from './text.ts'
import type { FormatReader } from './types.ts'

const ROW = /^\s*([0-9a-f]{40})\s*:\s*(\d{1,15}|\d{1,3}(?:,\d{3}){1,4})\s*$/i
const OTHER_HASHES: Readonly<Record<number, string>> = {
  32: 'this is an NTLM hash: download the SHA-1 list',
  35: 'this is a range reply, which lacks the first five digits: download whole hashes',
}

export const looksLikeHibp = (start: string): boolean => /^\s*[0-9a-f]{32,40}:\d/i.test(start)

function explain(content: string): string {
  const digits = /^([0-9a-f]+):/i.exec(content)?.[1].length ?? 0
  return OTHER_HASHES[digits] ?? `expected SHA1HEX:COUNT, found ${quote(content)}`
}

/** Pwned Passwords: the key is the hash, and the value is the count in plain decimal. */
export const readHibp: FormatReader = (text, { minCount = 1 }, sink) => {
  const tooRare = minCount > 1 ? `hashes seen fewer than ${minCount} times` : 'hashes with count 0'
  return forEachLine(text, (content, line) => {
    const match = ROW.exec(content)
    if (!match) return sink.problem(line, explain(content))
    const count = Number(match[2].replaceAll(',', ''))
    if (count === 0 || count < minCount) sink.skipped(tooRare)
    else sink.row(line, match[1], `${count}`)
  })
}
