/** `--on-duplicate list`: each value is a JSON array of what the key's rows held. */
import { isUtf8 } from 'node:buffer'
import { BlindKvError, type Engine, longestValue } from '@blindkv/shared'
import type { TableWriter } from '../disk/table-writer.ts'
import { quote } from './text.ts'
import type { RowValue } from './types.ts'

const MOST_WAITING_CHARACTERS = 2 ** 24
/** What an entry takes beside its text. */
const ENTRY_COST = 64

export function listItem(value: RowValue): string {
  if (typeof value === 'string') return JSON.stringify(value)
  if ('json' in value) return value.json
  if (isUtf8(value)) return JSON.stringify(Buffer.from(value).toString())
  throw new BlindKvError('BAD_ROWS', 'a list cannot hold a value that is not text')
}

/** Later items wait here, since rewriting a list for each would take time in its length squared. */
export class Lists {
  readonly #writer: TableWriter
  readonly #engine: Engine
  readonly #waiting = new Map<string, string[]>()
  #size = 0

  constructor(writer: TableWriter, engine: Engine) {
    this.#writer = writer
    this.#engine = engine
  }

  append(keyBytes: Buffer, item: string): void {
    const key = keyBytes.toString()
    const items = this.#waiting.get(key) ?? []
    this.#waiting.set(key, items)
    items.push(item)
    this.#size += key.length + item.length + ENTRY_COST
    if (this.#size > MOST_WAITING_CHARACTERS) this.flush()
  }

  flush(): void {
    const waiting = [...this.#waiting]
    const limit = longestValue(this.#engine)
    this.#waiting.clear()
    this.#size = 0
    for (const [key, items] of waiting) {
      this.#writer.update(Buffer.from(key), (list) => {
        const longer = Buffer.concat([list.subarray(0, -1), Buffer.from(`,${items.join(',')}]`)])
        if (longer.length <= limit) return longer
        throw new BlindKvError('VALUE_TOO_LONG', `the list of ${quote(key)} is over ${limit} bytes`)
      })
    }
  }
}
