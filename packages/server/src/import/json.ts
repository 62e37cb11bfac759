import { BlindKvError } from '@blindkv/shared'
import { jsonRowHandler } from './json-row.ts'
import { ItemScanner, readMember, syntaxProblem } from './json-text.ts'
import { brokenAt, checkRowLength, countLineBreaks, forEachLine, quote } from './text.ts'
import type { FormatReader, Text } from './types.ts'

export const readJsonLines: FormatReader = (text, options, sink) => {
  const handleRow = jsonRowHandler(options, sink)
  return forEachLine(text, (content, line) => {
    const problem = syntaxProblem(content)
    if (problem) sink.problem(line, problem)
    else handleRow(line, content.trim())
  })
}

/** Calls `visit` with each item of the file's one array, or each member of its one object. */
async function forEachItem(
  text: Text,
  visit: (item: string, line: number, inObject: boolean) => void,
): Promise<void> {
  const scanner = new ItemScanner()
  let closer: string | undefined
  let closed = false
  let items = 0
  let line = 1
  let pending = ''
  const nextTextLine = (): number => line + countLineBreaks(/^\s*/.exec(pending)?.[0] ?? '')
  const consume = (): void => {
    line += countLineBreaks(pending)
    pending = ''
  }
  for await (const piece of text) {
    let from = 0
    if (!closer && /\S/.test(piece)) {
      from = piece.search(/\S/) + 1
      pending += piece.slice(0, from)
      closer = { '[': ']', '{': '}' }[piece[from - 1]]
      if (!closer) throw brokenAt(nextTextLine(), 'a JSON file must hold an array or an object')
      consume()
    }
    while (!closed) {
      const end = scanner.nextEnd(piece, from)
      if (end < 0) break
      pending += piece.slice(from, end)
      from = end + 1
      closed = piece[end] !== ','
      if (closed && piece[end] !== closer) throw brokenAt(nextTextLine(), 'brackets do not match')
      const item = pending.trim()
      if (item !== '') visit(item, nextTextLine(), closer === '}')
      else if (items > 0 || !closed) throw brokenAt(nextTextLine(), 'there is a comma too many')
      items++
      consume()
    }
    pending += piece.slice(from)
    if (closed && /\S/.test(pending)) {
      throw brokenAt(nextTextLine(), 'text follows the JSON: for JSON Lines, use --format jsonl')
    }
    checkRowLength(line, pending.length)
  }
  if (closer && !closed) throw brokenAt(nextTextLine(), `the file ends before its last "${closer}"`)
}

export const readJson: FormatReader = async (text, options, sink) => {
  const handleRow = jsonRowHandler(options, sink)
  let listsOfRows = 0
  let listName = ''
  const refuseWrapper = (): never => {
    throw new BlindKvError(
      'BAD_FILE',
      `the rows seem to be inside ${quote(listName)}: import that array alone, for example through jq`,
    )
  }
  await forEachItem(text, (item, line, inObject) => {
    const problem = syntaxProblem(inObject ? `{${item}}` : item)
    if (problem) return sink.problem(line, problem)
    if (!inObject) return handleRow(line, item)
    const { name, source } = readMember(item)
    if (/^\[\s*\{/.test(source)) {
      listsOfRows++
      listName = name
      if (options.key !== undefined || options.value !== undefined) refuseWrapper()
    }
    handleRow(line, source, name)
  })
  if (listsOfRows === 1) refuseWrapper()
}
