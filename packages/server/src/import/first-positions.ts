const REMEMBERED_ROWS = 2 ** 22

/** Two 32-bit multiplicative hashes, joined into the 53 bits of a number. */
function fingerprint(key: Uint8Array): number {
  let low = 0x811c9dc5
  let high = key.length
  for (let position = 0; position < key.length; position++) {
    low = Math.imul(low ^ key[position], 0x01000193)
    high = Math.imul(high ^ (high >>> 15) ^ key[position], 0x5bd1e995)
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0)
}

/** Where each of a file's first keys stood, so that a conflict can name both places. */
export class FirstPositions {
  // The system backs these with memory only as they fill.
  readonly #fingerprints = new Float64Array(REMEMBERED_ROWS)
  readonly #positions = new Float64Array(REMEMBERED_ROWS)
  #count = 0

  remember(key: Uint8Array, position: number): void {
    if (this.#count === REMEMBERED_ROWS) return
    this.#fingerprints[this.#count] = fingerprint(key)
    this.#positions[this.#count++] = position
  }

  find(key: Uint8Array): number | undefined {
    return this.#positions[this.#fingerprints.subarray(0, this.#count).indexOf(fingerprint(key))]
  }
}
