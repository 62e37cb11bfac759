import { BlindKvError, type Field } from '@blindkv/shared'
import { type Cell, foldText, readCell } from '@blindkv/shared/records'
import type { Condition, Operand, Where } from './types.ts'

const BOUNDS = {
  gt: (cell: Cell, bound: Cell) => cell > bound,
  gte: (cell: Cell, bound: Cell) => cell >= bound,
  lt: (cell: Cell, bound: Cell) => cell < bound,
  lte: (cell: Cell, bound: Cell) => cell <= bound,
}
const OPERATORS = ['in', 'not', ...Object.keys(BOUNDS), 'prefix']

/** By column. */
export type Conditions = ReadonlyMap<string, Condition>

/** It names columns and never values, since errors end up in logs. */
const badWhere = (column: string, problem: string): BlindKvError =>
  new BlindKvError('BAD_WHERE', `${JSON.stringify(column)} ${problem}`)

const isOperand = (value: unknown): value is Operand =>
  value === null || value instanceof Date || ['string', 'number', 'boolean'].includes(typeof value)

function conditionOf(column: string, given: Operand | Condition): Condition {
  if (isOperand(given)) return { in: [given] }
  if (Array.isArray(given)) throw badWhere(column, 'has a list: write { in: [...] }')
  const entries = Object.entries(given).filter(([, operand]) => operand !== undefined)
  for (const [operator, operand] of entries) {
    if (!OPERATORS.includes(operator)) {
      throw badWhere(column, `has "${operator}", which is none of ${OPERATORS.join(', ')}`)
    }
    const isList = operator === 'in' || (operator === 'not' && Array.isArray(operand))
    if (isList ? Array.isArray(operand) && operand.every(isOperand) : isOperand(operand)) continue
    throw badWhere(column, `needs ${isList ? 'a list of values' : 'one value'} for "${operator}"`)
  }
  return Object.fromEntries(entries)
}

/** Checks all that does not depend on the table, so that it can throw before anything is sent. */
export function parseWhere(where: Where = {}): Conditions {
  if (typeof where !== 'object' || where === null || Array.isArray(where)) {
    throw new BlindKvError('BAD_WHERE', 'where must be an object, with a member for each column')
  }
  const given = Object.entries(where).flatMap(([column, value]) =>
    value === undefined ? [] : [[column, conditionOf(column, value)] as const],
  )
  return new Map(given.filter(([, condition]) => Object.keys(condition).length > 0))
}

function testFor(field: Field, condition: Condition): (cell: Cell | null) => boolean {
  const read = (operand: Operand): Cell | null => {
    try {
      return readCell(operand, field)
    } catch (error) {
      throw badWhere(field.column, `has a value that ${(error as Error).message}`)
    }
  }
  const { in: listed, not, prefix, ...bounds } = condition
  const allowed = listed && new Set(listed.map(read))
  const tests = Object.entries(bounds).map(([operator, operand]) => {
    const [holds, bound] = [BOUNDS[operator as keyof typeof BOUNDS], read(operand)]
    if (bound === null) throw badWhere(field.column, `needs a value for "${operator}"`)
    return (cell: Cell) => holds(cell, bound)
  })
  if (not !== undefined) {
    const refused = new Set([not].flat().map(read))
    tests.push((cell) => !refused.has(cell))
  }
  if (prefix !== undefined) {
    if (field.type !== 'text') throw badWhere(field.column, 'is not text, so it has no prefixes')
    const start = foldText(String(prefix)).trimStart()
    tests.push((cell) => (cell as string).startsWith(start))
  }
  return (cell) =>
    (allowed?.has(cell) ?? true) &&
    (cell === null ? tests.length === 0 : tests.every((x) => x(cell)))
}

/**
 * Gives this weight to the row of each cell that meets its column's condition. Returns what is wrong
 * with the conditions, and does the same work then.
 */
export function weighCells(
  weights: Float64Array,
  weight: number,
  conditions: Conditions,
  filters: readonly Field[],
  cells: readonly (readonly Cell[])[],
): unknown[] {
  const known = filters.map(({ column }) => column)
  const problem = `is no filter of this table, which has ${known.join(', ') || 'none'}`
  const unknown = [...conditions.keys()].filter((column) => !known.includes(column))
  const errors: unknown[] = unknown.map((column) => badWhere(column, problem))
  let row = 0
  // Every cell is tested, so that the time taken says little of which columns were named.
  for (const [filter, field] of filters.entries()) {
    const condition = known.indexOf(field.column) === filter && conditions.get(field.column)
    let meets = testFor(field, { in: [] })
    try {
      if (condition) meets = testFor(field, condition)
    } catch (error) {
      errors.push(error)
    }
    weights[row++] = weight * Number(meets(null))
    for (const cell of cells[filter]) weights[row++] = weight * Number(meets(cell))
  }
  return errors
}
