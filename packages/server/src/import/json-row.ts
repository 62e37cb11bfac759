import { findColumn, namedColumns } from './columns.ts'
import { type Item, jsonOf, membersOf, RowProblem, type Token } from './json-tokens.ts'
import { quote } from './text.ts'
import type { ReadOptions, RowSink, RowValue } from './types.ts'

type Member = Required<Item>

function member(members: readonly Member[], wanted: string): Member {
  const found = findColumn(
    members.map(({ name }) => name),
    wanted,
  )
  if (typeof found === 'string') throw new RowProblem(found)
  return members[found]
}

function keyText(tokens: readonly Token[]): string {
  const [first] = tokens
  if ('value' in first && first.value !== null) return `${first.value}`
  throw new RowProblem(`the key ${quote(jsonOf(tokens))} is not text or a number`)
}

function rowValue(tokens: readonly Token[]): RowValue {
  const [first] = tokens
  if (first.name !== 'stringValue') return { json: jsonOf(tokens) }
  if (/\p{Surrogate}/u.test(first.value)) throw new RowProblem('the value holds a lone surrogate')
  return first.value
}

/** A value that is not text comes in base64, under its column's name followed by `Base64`. */
function singleValue(members: readonly Member[], wanted: string): RowValue {
  const encoded = members.find(({ name }) => name === `${wanted}Base64`)
  if (!encoded || members.some(({ name }) => name === wanted)) {
    return rowValue(member(members, wanted).tokens)
  }
  const text = rowValue(encoded.tokens)
  const bytes = Buffer.from(typeof text === 'string' ? text : '', 'base64')
  if (bytes.toString('base64') !== text) throw new RowProblem(`${encoded.name} is not base64`)
  return bytes
}

function chosenValue(members: readonly Member[], wanted: readonly string[]): RowValue {
  if (wanted.length === 1) return singleValue(members, wanted[0])
  const chosen = wanted.map((name) => member(members, name))
  const parts = chosen.map(({ name, tokens }) => `${JSON.stringify(name)}:${jsonOf(tokens)}`)
  return { json: `{${parts.join(',')}}` }
}

/** Returns what to do with each row. `read` may throw a `RowProblem` too. */
export function jsonRowHandler(
  options: ReadOptions,
  sink: RowSink,
): (line: number, read: () => Item) => void {
  const isNamed = namedColumns(options).length > 0 || options.numberRows
  let keyName = options.key
  const rowOf = (
    line: number,
    { name, tokens }: Item,
  ): [key: string | undefined, value: RowValue] => {
    if (name !== undefined && !isNamed) return [name, rowValue(tokens)]
    if (tokens[0].name !== 'startObject') {
      if (!isNamed && tokens.length === 1) return [keyText(tokens), '']
      throw new RowProblem(`${quote(jsonOf(tokens))} is not an object`)
    }
    const members = membersOf(tokens)
    const value = (): RowValue =>
      options.value ? chosenValue(members, options.value) : rowValue(tokens)
    if (options.numberRows) return [undefined, value()]
    if (name === undefined && keyName === undefined) {
      if (members.length === 0) throw new RowProblem('the object is empty')
      keyName = members[0].name
      sink.keyColumn(line, keyName)
    }
    const key = keyName === undefined ? (name as string) : keyText(member(members, keyName).tokens)
    return [key, value()]
  }
  return (line, read) => {
    try {
      sink.row(line, ...rowOf(line, read()))
    } catch (error) {
      if (!(error instanceof RowProblem)) throw error
      sink.problem(line, error.message)
    }
  }
}
