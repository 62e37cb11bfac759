/**
 * Cuts JSON into pieces of its own source text. `JSON.parse` checks each piece, but its result is
 * not stored: it would round 9007199254740993, turn 1.10 into 1.1 and reorder members.
 */

const QUOTE = 0x22
const BACKSLASH = 0x5c
const COMMA = 0x2c
const OPENERS = [0x5b, 0x7b]
const CLOSERS = [0x5d, 0x7d]

const PLAIN_RUN = /[^"\\]*/y

/** Most of a file is inside strings, which a pattern crosses faster than a loop. */
function endOfPlainRun(text: string, position: number): number {
  PLAIN_RUN.lastIndex = position
  PLAIN_RUN.test(text)
  return PLAIN_RUN.lastIndex
}

/** Finds where the items of an array or object end, in text that may arrive in pieces. */
export class ItemScanner {
  #depth = 0
  #inString = false
  #escaped = false

  /** The position of the next comma or bracket that ends an item, or -1 if this text has none. */
  nextEnd(text: string, from: number): number {
    for (let position = from; position < text.length; position++) {
      const code = text.charCodeAt(position)
      if (this.#escaped) this.#escaped = false
      else if (code === QUOTE) this.#inString = !this.#inString
      else if (this.#inString && code === BACKSLASH) this.#escaped = true
      else if (this.#inString) position = endOfPlainRun(text, position) - 1
      else if (OPENERS.includes(code)) this.#depth++
      else if (code === COMMA || CLOSERS.includes(code)) {
        if (this.#depth === 0) return position
        if (code !== COMMA) this.#depth--
      }
    }
    return -1
  }
}

export interface Member {
  readonly name: string
  readonly source: string
}

/** Splits `"name": value`, which must be valid. */
export function readMember(text: string): Member {
  let end = text.indexOf('"') + 1
  while (text.charCodeAt(end) !== QUOTE) end += text.charCodeAt(end) === BACKSLASH ? 2 : 1
  return {
    name: JSON.parse(text.slice(0, end + 1)),
    source: text.slice(text.indexOf(':', end) + 1).trim(),
  }
}

/** The members of a valid object with no space around it, in order. */
export function readMembers(object: string): Member[] {
  const scanner = new ItemScanner()
  const members: Member[] = []
  for (let start = 1; start < object.length; ) {
    const end = scanner.nextEnd(object, start)
    const text = object.slice(start, end)
    if (text.includes('"')) members.push(readMember(text))
    start = end + 1
  }
  return members
}

/** Valid JSON without the space between its tokens. */
export function compact(source: string): string {
  if (!/\s/.test(source)) return source
  let result = ''
  let kept = 0
  let inString = false
  for (let position = 0; position < source.length; position++) {
    const code = source.charCodeAt(position)
    if (code === BACKSLASH) position++
    else if (code === QUOTE) inString = !inString
    else if (!inString && code <= 0x20) {
      result += source.slice(kept, position)
      kept = position + 1
    }
  }
  return result + source.slice(kept)
}

/** Why a text is not JSON, or undefined if it is. */
export function syntaxProblem(text: string): string | undefined {
  try {
    JSON.parse(text)
  } catch (error) {
    // The engine's message quotes the file, control characters and all.
    return `not valid JSON (${(error as Error).message.replace(/\p{Cc}/gu, ' ')})`
  }
}
