import { BlindKvError } from '@blindkv/shared'
import type { Text } from './types.ts'

/** Room for the longest value with every byte escaped, beside other columns. */
export const LONGEST_ROW = 2 ** 24

export const LINE_BREAK = /\r\n?|\n/g

export function brokenAt(line: number, message: string): BlindKvError {
  return new BlindKvError('BAD_ROWS', `line ${line}: ${message}`)
}

export function checkRowLength(line: number, length: number): void {
  if (length > LONGEST_ROW) throw brokenAt(line, `a row is longer than ${LONGEST_ROW} characters`)
}

/** A piece of a file for a message: short, quoted, and with no control character. */
export function quote(text: string): string {
  return JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text)
}

export function countLineBreaks(text: string): number {
  if (!text.includes('\n') && !text.includes('\r')) return 0
  return text.match(LINE_BREAK)?.length ?? 0
}

/** Calls `visit` for each line that is not blank, without its ending or a byte-order mark. */
export async function forEachLine(
  text: Text,
  visit: (content: string, line: number) => void,
): Promise<void> {
  let line = 1
  let unfinished = ''
  let afterReturn = false
  const emit = (raw: string): void => {
    const content = raw.startsWith('\ufeff') ? raw.slice(1) : raw
    if (content.trim() !== '') visit(content, line)
    line++
  }
  for await (const piece of text) {
    const lines = (afterReturn && piece[0] === '\n' ? piece.slice(1) : piece).split(LINE_BREAK)
    afterReturn = piece.endsWith('\r')
    lines[0] = unfinished + lines[0]
    unfinished = lines.pop() as string
    for (const raw of lines) emit(raw)
    checkRowLength(line, unfinished.length)
  }
  emit(unfinished)
}

/** The first pieces of a stream, at least `length` long if there is that much, and all of it. */
export async function peek<Piece extends { length: number }>(
  stream: AsyncIterable<Piece>,
  length: number,
): Promise<{ head: Piece[]; all: AsyncIterable<Piece>; complete: boolean }> {
  const iterator = stream[Symbol.asyncIterator]()
  const head: Piece[] = []
  let complete = false
  for (let seen = 0; seen < length && !complete; ) {
    const next = await iterator.next()
    if (next.done) complete = true
    else seen += head[head.push(next.value) - 1].length
  }
  async function* all(): AsyncGenerator<Piece> {
    yield* head
    if (!complete) yield* { [Symbol.asyncIterator]: () => iterator }
  }
  return { head, all: all(), complete }
}
