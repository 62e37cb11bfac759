// From replies to values. The next request waits for this, so a hit, a miss and a bad reply all
// take the same steps, each over the longest row that the layout allows.
import { unpad, unseal } from '../access/row-key.ts'
import { DamagedInTransit } from '../crypto/checks.ts'
import type { Values } from '../engines/index.ts'

/** What opens the rows of a table that is not public. */
export interface Seals {
  readonly rowKeys: readonly Uint8Array[]
  readonly isPadded: boolean
}

export interface Reading {
  /** Something that was decrypted failed a check. Which check it was could show more of the secret. */
  readonly isBad: boolean
  /** For each key, whether the engine had a row. */
  readonly hasRow: readonly boolean[]
  readonly values: Values
  /** The values' buffers, which move to the main thread in the same time at any length. */
  readonly transfer: ArrayBuffer[]
}

/** A view would carry its whole buffer to the app. */
function copyOut(value: Uint8Array | undefined, longest: number): Uint8Array<ArrayBuffer> {
  const copy = new Uint8Array(value ?? [])
  new Uint8Array(longest - copy.length).fill(1)
  return copy
}

export function read(
  decrypt: () => Values,
  count: number,
  longest: number,
  seals?: Seals,
): Reading {
  let isBad = false
  const orNothing = <Result>(step: () => Result): Result | undefined => {
    try {
      return step()
    } catch (error) {
      if (error instanceof DamagedInTransit) throw error
      isBad = true
    }
  }
  const rows = orNothing(decrypt) ?? Array<undefined>(count).fill(undefined)
  const opened = rows.map((row, index) => {
    if (!seals) return row
    const plaintext = orNothing(() => unseal(seals.rowKeys[index], row, longest))
    return seals.isPadded ? orNothing(() => unpad(plaintext, longest)) : plaintext
  })
  const copies = opened.map((value) => copyOut(value, longest))
  return {
    isBad,
    hasRow: rows.map(Boolean),
    values: opened.map((value, index) => value && copies[index]),
    transfer: copies.map(({ buffer }) => buffer),
  }
}
