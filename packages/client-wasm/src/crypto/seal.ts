/** The one file that calls SEAL, which samples every secret and error, and decrypts. */

import { BlindKvError, type Preset } from '@blindkv/shared'
import type { SEALLibrary } from 'node-seal/implementation/seal.js'
import nodeSeal from 'node-seal/throws_wasm_cf_worker_es.js'
import type { Limb } from './ntt.ts'
import type { Seeded } from './packing.ts'
import { divisionIn } from './seal-division.ts'
import * as frames from './seal-frames.ts'

type Context = ReturnType<Library['Context']>
type PlainText = ReturnType<Library['PlainText']>
type Own = <T extends { delete(): void }>(object: T) => T

/** WebAssembly objects are not collected. This frees all that `work` passes to `own`. */
function scoped<T>(work: (own: Own) => T): T {
  const owned: { delete(): void }[] = []
  try {
    return work((object) => {
      owned.push(object)
      return object
    })
  } finally {
    for (const object of owned.reverse()) object.delete()
  }
}

/** SEAL at some primes of a preset. It lives as long as the module, since it is slow to make. */
export class SealContext {
  readonly #seal: Library
  readonly #context: Context
  readonly #parameterId: Uint8Array
  readonly #degree: number
  readonly primes: readonly number[]
  #encoder: ReturnType<Library['BatchEncoder']> | undefined

  constructor(seal: Library, preset: Preset, primes: readonly number[]) {
    this.#seal = seal
    this.#degree = preset.degree
    this.primes = primes
    this.#context = scoped((own) => {
      const parameters = own(seal.EncryptionParameters(seal.SchemeType[preset.scheme]))
      const moduli = own(seal.Vector())
      const instances = primes.map((prime) => own(seal.Modulus(BigInt(prime))).instance)
      moduli.from(instances as never, 'Modulus')
      parameters.setPolyModulusDegree(preset.degree)
      parameters.setCoeffModulus(moduli)
      parameters.setPlainModulus(own(seal.Modulus(BigInt(preset.plainModulus))))
      return seal.Context(parameters, false, seal.SecurityLevel.tc128)
    })
    if (!this.#context.parametersSet()) {
      throw new BlindKvError('INTERNAL', 'SEAL refuses the preset at 128-bit security')
    }
    this.#parameterId = new Uint8Array(scoped((own) => own(this.#context.keyParmsId).values).buffer)
  }

  /** A new ternary secret, in NTT form. */
  sampleSecret(): Limb[] {
    return scoped((own) => {
      // node-seal's own `secretKey()` leaves a copy of the secret that is never freed.
      const secret = own(this.#seal.SecretKey())
      secret.inject(own(own(this.#seal.KeyGenerator(this.#context)).instance.secretKey()))
      return frames.readPlaintext(this.#save(secret), this.primes.length, this.#degree)
    })
  }

  /** Makes fresh encryptions of zero under every prime. */
  encryptor(secret: readonly Limb[]): { zero(): Seeded; delete(): void } {
    const generator = scoped((own) =>
      this.#seal.KeyGenerator(this.#context, this.#loadSecret(own, secret)),
    )
    return {
      // A public key is exactly that, and the only one that includes the special primes.
      zero: () =>
        scoped((own) => {
          const saved = this.#save(own(generator.createPublicKeySerializable()))
          return frames.readSeeded(saved, this.primes.length, this.#degree)
        }),
      delete: () => generator.delete(),
    }
  }

  /** In a one-prime context. Gives coefficients or, with `slots`, batched values. */
  decryptor(secret: Limb): {
    decrypt(parts: readonly Limb[], isNttForm: boolean, slots: boolean): Limb
    delete(): void
  } {
    const decryptor = scoped((own) =>
      this.#seal.Decryptor(this.#context, this.#loadSecret(own, [secret])),
    )
    return {
      decrypt: (parts, isNttForm, slots) =>
        scoped((own) => {
          const plaintext = own(this.#seal.PlainText())
          decryptor.decrypt(this.#loadCiphertext(own, parts, isNttForm), plaintext)
          if (!slots) return this.#coefficients(plaintext)
          return Float64Array.from(this.#batchEncoder().decode(plaintext, false))
        }),
      delete: () => decryptor.delete(),
    }
  }

  /** The coefficients of the plaintext with these slots. */
  encodeSlots(slots: Uint32Array): Limb {
    return scoped((own) => {
      const plaintext = own(this.#seal.PlainText())
      this.#batchEncoder().encode(slots, plaintext)
      return this.#coefficients(plaintext)
    })
  }

  /** In a one-prime context, the coefficients of a limb in NTT form. */
  fromNtt(limb: Limb): Limb {
    return scoped((own) => {
      const ciphertext = this.#loadCiphertext(own, [limb, limb], true)
      own(this.#seal.Evaluator(this.#context)).cipherTransformFromNtt(ciphertext, ciphertext)
      return frames.readCiphertext(this.#save(ciphertext), 1, this.#degree)[0]
    })
  }

  #batchEncoder(): ReturnType<Library['BatchEncoder']> {
    this.#encoder ??= this.#seal.BatchEncoder(this.#context)
    return this.#encoder
  }

  #save(object: Pick<PlainText, 'saveArray'>): Uint8Array {
    return object.saveArray(this.#seal.ComprModeType.none)
  }

  #coefficients(plaintext: PlainText): Limb {
    return frames.readPlaintext(this.#save(plaintext), 1, this.#degree)[0]
  }

  #loadSecret(own: Own, limbs: readonly Limb[]): ReturnType<Library['SecretKey']> {
    const secret = own(this.#seal.SecretKey())
    secret.loadArray(this.#context, frames.frameSecretKey(this.#parameterId, limbs))
    return secret
  }

  #loadCiphertext(
    own: Own,
    parts: readonly Limb[],
    isNttForm: boolean,
  ): ReturnType<Library['CipherText']> {
    const ciphertext = own(this.#seal.CipherText())
    ciphertext.loadArray(this.#context, frames.frameCiphertext(this.#parameterId, parts, isNttForm))
    return ciphertext
  }
}

export type Library = SEALLibrary

// node-seal's types describe this ES module as CommonJS.
const loadLibrary = nodeSeal as unknown as (wasm: WebAssembly.Module) => Promise<Library>

/** Adds the one import that `scripts/build/seal-wasm.js` gives the module. */
class InstanceWithDivision extends WebAssembly.Instance {
  constructor(module: WebAssembly.Module, imports?: WebAssembly.Imports) {
    const memory = (): WebAssembly.Memory =>
      Object.values(this.exports).filter((each) => each instanceof WebAssembly.Memory)[0]
    super(module, { ...imports, blindkv: { divide: divisionIn(memory) } })
  }
}

export function loadSeal(wasm: WebAssembly.Module): Promise<Library> {
  // node-seal takes no imports from its caller. It instantiates before it first yields, so no
  // other code sees this swap.
  const { Instance } = WebAssembly
  WebAssembly.Instance = InstanceWithDivision
  try {
    return loadLibrary(wasm)
  } finally {
    WebAssembly.Instance = Instance
  }
}
