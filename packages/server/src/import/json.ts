import { namedColumns } from './columns.ts'
import { jsonRowHandler } from './json-row.ts'
import { type Item, itemSplitter, RowProblem, tokenizer, tokensOf } from './json-tokens.ts'
import {
  ambiguous,
  brokenAt,
  countLineBreaks,
  forEachLine,
  LONGEST_ROW,
  quote,
  TOO_LONG,
  withEndings,
} from './text.ts'
import type { FormatReader, Text } from './types.ts'

/** An object with more members than this is no envelope around its rows. */
const MOST_WRAPPER_MEMBERS = 32
const WRAPPER_NAME = /^(?:data|items|rows|records|results?|values?)$/
const UNWRAP = "import the rows alone, as in jq -c '.data[]' FILE | blindkv import TABLE -"

export const readJsonLines: FormatReader = ({ text }, options, sink) => {
  const handleRow = jsonRowHandler(options, sink)
  return forEachLine(text, sink, (content, line) =>
    handleRow(line, () => ({ tokens: tokensOf(content) })),
  )
}

/** Visits each item of the file's one array, or each member of its one object. */
async function forEachItem(text: Text, visit: (item: Item, line: number) => void): Promise<void> {
  let line = 1
  let itemLine: number | undefined
  let length = 0
  let opener: string | undefined
  const split = itemSplitter((item) => {
    visit(item, itemLine ?? line)
    itemLine = undefined
    length = 0
  })
  const feed = tokenizer((token) => {
    if (opener) itemLine ??= line
    opener ??= token.name
    if (!opener.startsWith('start')) throw brokenAt(line, 'the JSON is not an array or an object')
    split(token)
  })
  try {
    // The parser reports no position, so it gets one line at a time.
    for await (const piece of text) {
      for (const part of countLineBreaks(piece) > 0 ? withEndings(piece) : [piece]) {
        length += part.length
        feed(part)
        if (length > LONGEST_ROW) throw new RowProblem(TOO_LONG)
        if (part.endsWith('\n') || part.endsWith('\r')) line++
      }
    }
    feed()
  } catch (error) {
    if (!(error instanceof RowProblem)) throw error
    if (error.message.startsWith(TOO_LONG)) {
      const advice = opener === 'startObject' ? `. If it is a list of rows, ${UNWRAP}` : ''
      throw brokenAt(itemLine ?? line, error.message + advice)
    }
    const isTrailing = error.message.includes('unexpected characters')
    const advice = isTrailing ? '. Text follows the JSON: for JSON Lines, use --format jsonl' : ''
    throw brokenAt(line, error.message + advice)
  }
}

/** A list of records, a data frame's numbered column, or anything under a name such as "data". */
function mayHoldRows({ name = '', tokens: [first, second] }: Item): boolean {
  if (!second) return false
  if (WRAPPER_NAME.test(name)) return true
  if (first.name === 'startArray') return second.name.startsWith('start')
  return second.name === 'keyValue' && second.value === '0'
}

/** One object, whose members are the rows whatever they hold. */
export const readMap: FormatReader = async ({ text }, options, sink) => {
  const handleRow = jsonRowHandler(options, sink)
  await forEachItem(text, (item, line) => {
    if (item.name === undefined) throw brokenAt(line, 'a map is an object: use --format json')
    handleRow(line, () => item)
  })
  return 0
}

export const readJson: FormatReader = async ({ text }, options, sink) => {
  const handleRow = jsonRowHandler(options, sink)
  let members = 0
  let doubt: Error | undefined
  await forEachItem(text, (item, line) => {
    if (item.name !== undefined && ++members <= MOST_WRAPPER_MEMBERS && mayHoldRows(item)) {
      doubt ??= ambiguous(
        `${quote(item.name)} on line ${line} could be a key, or could hold the rows`,
        'a key, in an object that maps keys to values: --format map',
        `a wrapper: ${UNWRAP}`,
      )
      // A list has no columns, so reading on would only report that.
      if (namedColumns(options).length > 0 && item.tokens[0].name === 'startArray') throw doubt
    }
    handleRow(line, () => item)
  })
  if (doubt && members <= MOST_WRAPPER_MEMBERS) throw doubt
  return 0
}
