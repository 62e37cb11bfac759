import { BlindKvError, type Engine, FORMAT, longestValue } from '@blindkv/shared'

export const LONGEST_KEY = 65_536
const LONGEST_STORED_VALUE = FORMAT.bucket.longestValue + FORMAT.bucket.valueHeadroom
const TABLE_NAME = /^[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}$/

export function checkTableName(name: string): void {
  if (TABLE_NAME.test(name)) return
  throw new BlindKvError(
    'BAD_TABLE_NAME',
    `${JSON.stringify(name.slice(0, 80))} is not a table name: use 1 to 64 letters, digits, "_", "-" and ".", not starting with "-" or "."`,
  )
}

/** With an engine, applies its limit for users' values. Without, the most that any row holds. */
export function checkRowSize(keyLength: number, valueLength: number, engine?: Engine): void {
  if (keyLength > LONGEST_KEY) {
    throw new BlindKvError(
      'KEY_TOO_LONG',
      `a key of ${keyLength} bytes is over the limit of ${LONGEST_KEY}`,
    )
  }
  const limit = engine ? longestValue(engine) : LONGEST_STORED_VALUE
  if (valueLength > limit) {
    throw new BlindKvError(
      'VALUE_TOO_LONG',
      `a value of ${valueLength} bytes is over the ${engine ? `${engine} engine's ` : ''}limit of ${limit}`,
    )
  }
}
