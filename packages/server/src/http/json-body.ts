import { isUtf8 } from 'node:buffer'
import { BlindKvError } from '@blindkv/shared'

/** No route's JSON is deeper than 3. */
const DEEPEST = 16
/** A full batch has 300,000. */
const MOST_VALUES = 2 ** 20

const [QUOTE, BACKSLASH, COMMA, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] =
  Buffer.from('"\\,[]{}')

/** `JSON.parse` can take tens of times its text in heap, so values are counted first. */
function checkShape(json: Buffer): void {
  let depth = 0
  let values = 0
  for (let position = 0; position < json.length; position++) {
    const byte = json[position]
    if (byte === QUOTE) {
      while (++position < json.length && json[position] !== QUOTE) {
        if (json[position] === BACKSLASH) position++
      }
    } else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) {
      depth--
    } else if (byte === COMMA || byte === OPEN_ARRAY || byte === OPEN_OBJECT) {
      if (byte !== COMMA && ++depth > DEEPEST) {
        throw new BlindKvError('BAD_REQUEST', `the JSON is nested more than ${DEEPEST} deep`)
      }
      if (++values > MOST_VALUES) {
        throw new BlindKvError('BODY_TOO_LARGE', `the JSON holds over ${MOST_VALUES} values`)
      }
    }
  }
}

export function parseJson(body: Buffer): Record<string, unknown> | null {
  if (!isUtf8(body)) throw new BlindKvError('BAD_REQUEST', 'the body is not UTF-8 text')
  checkShape(body)
  try {
    return JSON.parse(new TextDecoder().decode(body))
  } catch (error) {
    throw new BlindKvError('BAD_REQUEST', `the body is not JSON: ${(error as Error).message}`)
  }
}
