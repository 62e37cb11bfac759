/** SEAL's NTT form, for the few polynomials that are added to SEAL's ciphertexts from outside. */

import { addMod, mulMod, powMod, subMod } from './modular.ts'

/** A polynomial's residues modulo one prime. */
export type Limb = Float64Array

/** Each index with its bits reversed. */
function bitReversals(length: number): Uint32Array {
  const reversed = new Uint32Array(length)
  for (let index = 1; index < length; index++) {
    reversed[index] = (reversed[index >> 1] >> 1) + (index & 1) * (length >> 1)
  }
  return reversed
}

const roots = new Map<string, number>()

/** SEAL uses the smallest root of unity of order 2N. */
function rootOf(prime: number, degree: number): number {
  const known = roots.get(`${prime} ${degree}`)
  if (known) return known
  let root = 1
  for (let base = 2; powMod(root, degree, prime) !== prime - 1; base++) {
    root = powMod(base, (prime - 1) / (2 * degree), prime)
  }
  const square = mulMod(root, root, prime)
  for (let step = 1, power = root; step < degree; step++) {
    power = mulMod(power, square, prime)
    root = Math.min(root, power)
  }
  roots.set(`${prime} ${degree}`, root)
  return root
}

/**
 * Adds a polynomial in X^(N/count) to a limb in NTT form. It has only `count` distinct values, so
 * a sparse one costs little. A short one does too: the coefficients that are not given are zero.
 */
export function addPolynomial(
  limb: Limb,
  coefficients: ArrayLike<number>,
  prime: number,
  count: number = coefficients.length,
): void {
  // While the upper half of every block is zero, a round of butterflies only copies the lower.
  const width = 2 ** Math.ceil(Math.log2(coefficients.length))
  const values = new Float64Array(count)
  for (let start = 0; start < count; start += width) values.set(coefficients, start)
  const run = limb.length / count
  const reversed = bitReversals(count)
  const root = powMod(rootOf(prime, limb.length), run, prime)
  for (let blocks = count / width, half = width / 2; blocks < count; blocks *= 2, half /= 2) {
    let twiddle = powMod(root, half, prime)
    const step = mulMod(twiddle, twiddle, prime)
    for (let block = 0; block < blocks; block++) {
      const start = reversed[block]
      for (let at = start; at < start + half; at++) {
        const product = mulMod(values[at + half], twiddle, prime)
        values[at + half] = subMod(values[at], product, prime)
        values[at] = addMod(values[at], product, prime)
      }
      twiddle = mulMod(twiddle, step, prime)
    }
  }
  const shift = Math.log2(run)
  for (let at = 0; at < limb.length; at++) limb[at] = addMod(limb[at], values[at >> shift], prime)
}

/** For each position in NTT form, where X -> X^exponent takes its value from. */
export function automorphismSources(exponent: number, degree: number): Uint32Array {
  // Position i holds the value at root^(2 * reversed[i] + 1).
  const reversed = bitReversals(degree)
  return reversed.map((index) => reversed[(((2 * index + 1) * exponent) % (2 * degree)) >> 1])
}

/**
 * Keeps only the coefficients whose power is a multiple of `spread`. The values in each run of
 * `spread` are then equal, and this gives one for each run.
 */
export function keepEvery(spread: number, limb: Limb, prime: number): Limb {
  const share = powMod((prime + 1) / 2, Math.log2(spread), prime)
  const sums = new Float64Array(limb.length / spread)
  const shift = Math.log2(spread)
  for (let at = 0; at < limb.length; at++) {
    sums[at >> shift] = addMod(sums[at >> shift], limb[at], prime)
  }
  return sums.map((sum) => mulMod(sum, share, prime))
}
