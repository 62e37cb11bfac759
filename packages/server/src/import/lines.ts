import { isIP } from 'node:net'
import { forEachLine, quote } from './text.ts'
import type { FormatReader } from './types.ts'

/** What every hosts file starts with, and no list means to block. */
const OWN_NAME = /^(?:localhost(?:\.localdomain)?|local|broadcasthost|ip6-[a-z]+|0\.0\.0\.0)$/i

/** Each line is a key with an empty value, for tests of membership. */
export const readLines: FormatReader = ({ text }, _options, sink) =>
  forEachLine(text, sink, (content, line) => {
    if (content.startsWith('# ')) sink.note('lines that start with # are keys too')
    sink.row(line, content, '')
  })

/** The names on a line of a hosts file, or undefined if it is not such a line. */
export function hostNames(content: string): string[] | undefined {
  const [address, ...names] = content.split('#', 1)[0].trim().split(/\s+/)
  return isIP(address) && names.length > 0 ? names : undefined
}

/** Each name is a key with an empty value. */
export const readHosts: FormatReader = ({ text }, _options, sink) =>
  forEachLine(text, sink, (content, line) => {
    if (content.trimStart().startsWith('#')) return sink.skipped(line, 'comments', content)
    const names = hostNames(content)
    if (!names) return sink.problem(line, `expected ADDRESS NAME, found ${quote(content)}`)
    for (const name of names) {
      if (OWN_NAME.test(name)) sink.skipped(line, "the machine's own names", name)
      else sink.row(line, name, '')
    }
  })
