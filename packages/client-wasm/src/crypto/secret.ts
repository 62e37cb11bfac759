import { BlindKvError, FORMAT, type Preset } from '@blindkv/shared'
import { equalBytes } from '@noble/ciphers/utils.js'
import { concatBytes } from '@noble/hashes/utils.js'
import { checksumOf } from './checks.ts'
import { addPolynomial, type Limb } from './ntt.ts'
import { pack, type Seeded, unpack } from './packing.ts'
import { type Library, SealContext } from './seal.ts'

/** Enough for one query to the largest byte scan. */
const MOST_SPARE_ERRORS = 9

/** A preset in SEAL. Replies have one prime, and decrypting them needs a context of their own. */
export class Parameters {
  readonly preset: Preset
  readonly full: SealContext
  readonly reply: SealContext
  #keyless: ReturnType<SealContext['encryptor']> | undefined

  constructor(seal: Library, preset: Preset) {
    this.preset = preset
    this.full = new SealContext(seal, preset, [...preset.primes, ...preset.specialPrimes])
    this.reply = new SealContext(seal, preset, [preset.primes[0]])
  }

  /** New errors from SEAL, in NTT form under the first prime: an encryption under a key of zeros. */
  sampleErrors(): Limb {
    this.#keyless ??= this.reply.encryptor([new Float64Array(this.preset.degree)])
    return this.#keyless.zero().limbs[0]
  }
}

/** A secret key, and the two things that SEAL does with it. */
export class Secret {
  readonly parameters: Parameters
  /** In NTT form, under every prime. */
  readonly limbs: readonly Limb[]
  readonly #encryptor: ReturnType<SealContext['encryptor']>
  readonly #decryptor: ReturnType<SealContext['decryptor']>
  #spareZero: Seeded | undefined
  readonly #spareErrors: Limb[] = []
  /** The next query is likely to need as many errors as those since the last `prepare`. */
  #errorsTaken = 0

  constructor(parameters: Parameters, exported?: Uint8Array) {
    this.parameters = parameters
    this.limbs = exported ? restore(parameters, exported) : parameters.full.sampleSecret()
    this.#encryptor = parameters.full.encryptor(this.limbs)
    this.#decryptor = parameters.reply.decryptor(this.limbs[0])
  }

  /** Two bits a coefficient, after a check: a damaged secret could be a weak one. */
  export(): Uint8Array {
    const { reply, preset } = this.parameters
    const codes = reply.fromNtt(this.limbs[0]).map((residue) => (residue + 1) % preset.primes[0])
    const packed = pack(codes, 2)
    return concatBytes(checksumOf(packed), packed)
  }

  prepare(): void {
    this.#spareZero ??= this.#encryptor.zero()
    const wanted = Math.min(this.#errorsTaken, MOST_SPARE_ERRORS)
    while (this.#spareErrors.length < wanted) this.#spareErrors.push(this.parameters.sampleErrors())
    this.#errorsTaken = 0
  }

  /** Fresh errors, in NTT form. None are given out twice. */
  takeErrors(): Limb {
    this.#errorsTaken += 1
    return this.#spareErrors.pop() ?? this.parameters.sampleErrors()
  }

  /** A fresh encryption of zero, to which the caller adds a message. None is given out twice. */
  encryptZero(): Seeded {
    const zero = this.#spareZero ?? this.#encryptor.zero()
    this.#spareZero = undefined
    return zero
  }

  decryptCoefficients(parts: readonly Limb[]): Limb {
    return this.#decryptor.decrypt(parts, this.parameters.preset.scheme === 'bgv', false)
  }

  decryptSlots(parts: readonly Limb[]): Limb {
    return this.#decryptor.decrypt(parts, this.parameters.preset.scheme === 'bgv', true)
  }

  close(): void {
    this.#encryptor.delete()
    this.#decryptor.delete()
    for (const limb of [...this.limbs, ...this.#spareErrors]) limb.fill(0)
  }
}

function restore({ full, preset }: Parameters, exported: Uint8Array): Limb[] {
  const packed = exported.subarray(FORMAT.checksumBytes)
  const isWhole = equalBytes(checksumOf(packed), exported.subarray(0, FORMAT.checksumBytes))
  if (packed.length !== preset.degree / 4 || !isWhole) {
    throw new BlindKvError('INTERNAL', 'the stored secret key is damaged')
  }
  const codes = unpack(packed, 2)
  return full.primes.map((prime) => {
    const limb = new Float64Array(preset.degree)
    const coefficients = codes.map((code) => code - 1 + prime * +(code === 0))
    addPolynomial(limb, coefficients, prime)
    return limb
  })
}
