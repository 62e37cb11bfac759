import * as v from 'valibot'
import { FORMAT, integer, LAYOUT_FIELDS } from '../../format.ts'
import { PRESETS } from '../../presets.ts'
import { polynomialBytes, seededBytes } from '../../sizes.ts'

const schema = v.object({
  engine: v.literal('equality'),
  preset: v.picklist(['equality-simd', 'equality-seal']),
  ...LAYOUT_FIELDS,
  /** Ciphertexts in a reply. */
  planes: integer(1, FORMAT.equality.maxPlanes),
  /** Columns in each plane. Only the server uses it. */
  columns: integer(1, 2 ** 14),
})

export type EqualityLayout = v.InferOutput<typeof schema>

export const equalityFormat = {
  schema,
  queryBytes: ({ preset }: EqualityLayout): number =>
    seededBytes(PRESETS[preset].degree, PRESETS[preset].primes),
  keysPerReply: (): number => 1,
  replyCiphertextBytes({ preset, planes }: EqualityLayout): number {
    const { degree, primes } = PRESETS[preset]
    return planes * 2 * polynomialBytes(degree, [primes[0]])
  },
}
