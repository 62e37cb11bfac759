import { findColumn } from './columns.ts'
import { compact, type Member, readMembers } from './json-text.ts'
import { quote } from './text.ts'
import type { ReadOptions, RowSink } from './types.ts'

/** What is wrong with one row. */
class RowProblem extends Error {}

function field(members: readonly Member[], wanted: string): string {
  const found = findColumn(
    members.map(({ name }) => name),
    wanted,
  )
  if (typeof found === 'string') throw new RowProblem(found)
  return members[found].source
}

function keyText(source: string): string {
  if (source.startsWith('"')) return JSON.parse(source)
  if (/^[[{n]/.test(source))
    throw new RowProblem(`the key ${quote(source)} is not text or a number`)
  return source
}

function valueText(source: string): string {
  if (!source.startsWith('"')) return compact(source)
  const text: string = JSON.parse(source)
  if (/\p{Surrogate}/u.test(text)) throw new RowProblem('the value holds a lone surrogate')
  return text
}

/** A value that is not text comes in base64, under its column's name followed by `Base64`. */
function valueField(members: readonly Member[], wanted: string): string | Uint8Array {
  const encoded = members.find(({ name }) => name === `${wanted}Base64`)
  if (!encoded || members.some(({ name }) => name === wanted)) {
    return valueText(field(members, wanted))
  }
  const text = encoded.source.startsWith('"') ? JSON.parse(encoded.source) : undefined
  const bytes = Buffer.from(text ?? '', 'base64')
  if (bytes.toString('base64') !== text) throw new RowProblem(`${encoded.name} is not base64`)
  return bytes
}

/** Handles one row's valid JSON. `name` is given if the row is a member of one large object. */
type JsonRowHandler = (line: number, source: string, name?: string) => void

export function jsonRowHandler(options: ReadOptions, sink: RowSink): JsonRowHandler {
  let keyName = options.key
  const firstName = (members: readonly Member[]): string => {
    if (members.length === 0) throw new RowProblem('the object is empty')
    sink.note(`the key is the column ${quote(members[0].name)}`)
    return members[0].name
  }
  const handle: JsonRowHandler = (line, source, name) => {
    const named = options.key !== undefined || options.value !== undefined
    if (name !== undefined && !named) return sink.row(line, name, valueText(source))
    if (!source.startsWith('{')) {
      if (named || source.startsWith('[')) throw new RowProblem(`${quote(source)} is not an object`)
      return sink.row(line, keyText(source), '')
    }
    const members = readMembers(source)
    if (name === undefined) keyName ??= firstName(members)
    const key = keyName === undefined ? (name as string) : keyText(field(members, keyName))
    const value = options.value === undefined ? compact(source) : valueField(members, options.value)
    sink.row(line, key, value)
  }
  return (line, source, name) => {
    try {
      handle(line, source, name)
    } catch (error) {
      if (!(error instanceof RowProblem)) throw error
      sink.problem(line, error.message)
    }
  }
}
