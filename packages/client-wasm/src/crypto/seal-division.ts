/**
 * SEAL's `divide_uint128_uint64_inplace_generic`, which our seal.wasm imports: its own finds one
 * bit at a time. SEAL calls it twice for each entry of each NTT table, on public constants.
 */

const DIGIT = 2 ** 16
const WORD = 2 ** 32

const divisorBits = new BigInt64Array(1)
const divisorWords = new Uint32Array(divisorBits.buffer)

/** The two addresses hold 128-bit numbers. The remainder replaces the numerator. */
type Division = (numeratorAddress: number, divisor: bigint, quotientAddress: number) => void

export function divisionIn(memory: () => WebAssembly.Memory): Division {
  let heap = new Uint16Array()
  return (numeratorAddress, divisor, quotientAddress) => {
    // Memory that grows empties the views of it.
    if (heap.length === 0) heap = new Uint16Array(memory().buffer)
    divisorBits[0] = divisor
    divide(heap, numeratorAddress >>> 1, quotientAddress >>> 1)
  }
}

/** Long division in 16-bit digits, so that doubles hold every product exactly. */
function divide(heap: Uint16Array, numerator: number, quotient: number): void {
  const divisorLow = divisorWords[0]
  const divisorHigh = divisorWords[1]
  const reciprocal = 1 / (divisorHigh * WORD + divisorLow)
  // The remainder so far is high * WORD + low.
  let high = 0
  let low = 0
  for (let place = 7; place >= 0; place--) {
    high *= DIGIT
    low = low * DIGIT + heap[numerator + place]
    // The estimate errs upwards, and by at most one.
    let digit = Math.floor((high * WORD + low) * reciprocal + 2 ** -20)
    high -= digit * divisorHigh
    low -= digit * divisorLow
    if (high * WORD + low < 0) {
      digit--
      high += divisorHigh
      low += divisorLow
    }
    const carry = Math.floor(low / WORD)
    high += carry
    low -= carry * WORD
    heap[quotient + place] = digit
    heap[numerator + place] = 0
  }
  heap[numerator] = low
  heap[numerator + 1] = low >>> 16
  heap[numerator + 2] = high
  heap[numerator + 3] = high >>> 16
}
