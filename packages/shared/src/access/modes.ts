import * as v from 'valibot'

/** Epochs count from 1, and fit the ratchet's 32 bits. */
export const LAST_EPOCH = 2 ** 32 - 1

/** The size of an element of ristretto255, and of the proof that follows evaluated ones. */
export const ELEMENT_BYTES = 32
export const PROOF_BYTES = 64

export const accessSchema = v.variant('mode', [
  v.object({ mode: v.literal('public') }),
  v.object({
    mode: v.literal('known-keys'),
    publicKey: v.pipe(v.string(), v.regex(/^[0-9a-f]{64}$/)),
  }),
  v.object({
    mode: v.literal('grants'),
    epoch: v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(LAST_EPOCH)),
  }),
])
