import { BlindKvError } from '@blindkv/shared'
import type { Input, RowSink, Text } from './types.ts'

/** Room for the longest value with every byte escaped, beside other columns. */
export const LONGEST_ROW = 2 ** 24
/** Twice what the longest value can hold. Each takes far more memory than its text. */
export const MOST_TOKENS = 2 ** 21
export const TOO_LONG = `a row is longer than ${LONGEST_ROW} characters`

export const LINE_BREAK = /\r\n?|\n/g
const SAMPLE_LINES = 200

export function brokenAt(line: number, message: string): BlindKvError {
  return new BlindKvError('BAD_ROWS', `line ${line}: ${message}`)
}

/** Refuses a file that can be read in two ways. Each is given with the flag that chooses it. */
export function ambiguous(doubt: string, one: string, other: string): BlindKvError {
  return new BlindKvError('AMBIGUOUS_FILE', `${doubt}. Say which it is:\n  ${one}\n  ${other}`)
}

/** A piece of a file for a message: short, quoted, and with no control character. */
export function quote(text: string, longest = 60): string {
  const shown = JSON.stringify(text.length > longest ? `${text.slice(0, longest)}…` : text)
  return shown.replace(/\p{Cc}/gu, '\ufffd')
}

export const isFilled = (text: string): boolean => text.trim() !== ''

export function countLineBreaks(text: string): number {
  if (!text.includes('\n') && !text.includes('\r')) return 0
  return text.match(LINE_BREAK)?.length ?? 0
}

export const endOfLastLine = (text: string): number =>
  Math.max(text.lastIndexOf('\n'), text.lastIndexOf('\r')) + 1

/** Splits a text after each line break. */
export const withEndings = (text: string): string[] => text.split(/(?<=\n|\r(?!\n))/)

/** A file's first whole lines, each with its ending. */
export function firstLines({ start, isShort }: Input, count = SAMPLE_LINES): string[] {
  const lines = start.match(new RegExp(`^(?:[^\\r\\n]*(?:\\r\\n?|\\n)){1,${count}}`))?.[0]
  const whole = withEndings(lines ?? start)
  const last = isShort && lines && whole.length < count ? start.slice(lines.length) : ''
  return last ? [...whole, last] : whole
}

/** The text in blocks that end with a line break. `line` tells where the next one starts. */
export async function* wholeLines(text: Text, line: () => number): AsyncGenerator<string> {
  let unfinished = ''
  for await (const piece of text) {
    const end = endOfLastLine(piece)
    if (end > 0) yield unfinished + piece.slice(0, end)
    unfinished = end > 0 ? piece.slice(end) : unfinished + piece
    if (unfinished.length > LONGEST_ROW) throw brokenAt(line(), TOO_LONG)
  }
  if (unfinished) yield `${unfinished}\n`
}

/** Visits each line that is not blank, without its ending or a byte-order mark. Counts them all. */
export async function forEachLine(
  text: Text,
  sink: Pick<RowSink, 'skipped'> | undefined,
  visit: (content: string, line: number) => void,
): Promise<number> {
  let line = 0
  for await (const block of wholeLines(text, () => line + 1)) {
    for (const raw of block.split(LINE_BREAK).slice(0, -1)) {
      line++
      if (isFilled(raw)) visit(raw.startsWith('\ufeff') ? raw.slice(1) : raw, line)
      else sink?.skipped(line, 'blank lines')
    }
  }
  return line
}
