/**
 * JSON as stream-json's tokens. `JSON.parse` would round 9007199254740993, turn 1.10 into 1.1 and
 * reorder members.
 */
import { getManyValues, none } from 'stream-chain/defs.js'
import { jsonParser, type Token } from 'stream-json/core/parser.js'
import { stringer } from 'stream-json/core/stringer.js'
import { MOST_TOKENS, quote, TOO_LONG } from './text.ts'

export type { Token }

const SLICE_LENGTH = 2 ** 16
const DEEPEST = 1024

/** What is wrong with one row. */
export class RowProblem extends Error {}

/** An item of an array, or with a name a member of an object. */
export interface Item {
  readonly name?: string
  readonly tokens: Token[]
}

/** Returns a function that takes the next text, or nothing at the end, and visits its tokens. */
export function tokenizer(visit: (token: Token) => void): (text?: string) => void {
  const parse = jsonParser({ streamValues: false, maxDepth: DEEPEST })
  const feed = (slice: string | typeof none): void => {
    let tokens: readonly Token[]
    try {
      const found = parse(slice as string)
      tokens = found === none ? [] : getManyValues(found)
    } catch (error) {
      const reason =
        error instanceof RangeError
          ? `nested more than ${DEEPEST} deep`
          : (error as Error).message.replace(/^Parser (cannot parse input:|has) /, '')
      const place = slice !== none && slice.length <= 120 ? ` in ${quote(slice.trim(), 120)}` : ''
      throw new RowProblem(`not valid JSON (${reason})${place}`)
    }
    for (const token of tokens) visit(token)
  }
  return (text) => {
    if (text === undefined) return feed(none)
    for (let at = 0; at < text.length; at += SLICE_LENGTH) feed(text.slice(at, at + SLICE_LENGTH))
  }
}

function append(tokens: Token[], token: Token): void {
  if (tokens.push(token) > MOST_TOKENS) throw new RowProblem(`${TOO_LONG} or ${MOST_TOKENS} tokens`)
}

export function tokensOf(text: string): Token[] {
  const tokens: Token[] = []
  const feed = tokenizer((token) => append(tokens, token))
  feed(text)
  feed()
  return tokens
}

/** Returns a function that takes the tokens of an array or object, and visits each whole item. */
export function itemSplitter(visit: (item: Item) => void): (token: Token) => void {
  let depth = 0
  let name: string | undefined
  let tokens: Token[] = []
  return (token) => {
    if (token.name === 'endObject' || token.name === 'endArray') depth--
    const isInside = depth > 0
    if (token.name === 'startObject' || token.name === 'startArray') depth++
    if (depth === 1 && token.name === 'keyValue') name = token.value
    else if (isInside) {
      append(tokens, token)
      if (depth > 1) return
      visit({ name, tokens })
      tokens = []
    }
  }
}

export function membersOf(object: readonly Token[]): Required<Item>[] {
  const members: Item[] = []
  object.forEach(itemSplitter((member) => members.push(member)))
  return members as Required<Item>[]
}

/** With numbers and order as they were written, and no space between tokens. */
export function jsonOf(tokens: readonly Token[]): string {
  const write = stringer({ useValues: true })
  return tokens.map((token) => write(token) as string).join('')
}
