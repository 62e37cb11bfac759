/** Arithmetic on residues in [0, p), for primes below 2^50. It is far faster than BigInt's. */

const SPLITTER = 2 ** 27 + 1

/** What rounding took off `a * b` (Dekker's algorithm). */
function productError(a: number, b: number): number {
  const aHigh = a * SPLITTER - (a * SPLITTER - a)
  const bHigh = b * SPLITTER - (b * SPLITTER - b)
  const aLow = a - aHigh
  const bLow = b - bHigh
  return aHigh * bHigh - a * b + aHigh * bLow + aLow * bHigh + aLow * bLow
}

/** From (-p, p) to [0, p), without a branch on the secret. */
export function lift(x: number, prime: number): number {
  return x + prime * +(x < 0)
}

/** From [0, p) to (-p/2, p/2). */
export function centre(x: number, prime: number): number {
  return x - prime * +(2 * x > prime)
}

export function mulMod(a: number, b: number, prime: number): number {
  const quotient = Math.floor((a * b) / prime + 0.5)
  const error = productError(a, b) - productError(quotient, prime)
  return lift(a * b - quotient * prime + error, prime)
}

export function addMod(a: number, b: number, prime: number): number {
  return lift(a + b - prime, prime)
}

export function subMod(a: number, b: number, prime: number): number {
  return lift(a - b, prime)
}

export function powMod(base: number, exponent: number, prime: number): number {
  let power = 1
  for (const bit of exponent.toString(2)) {
    power = mulMod(power, power, prime)
    if (bit === '1') power = mulMod(power, base, prime)
  }
  return power
}
