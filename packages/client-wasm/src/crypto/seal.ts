/** The one file that calls SEAL, which samples every secret and error, and decrypts. */

import { BlindKvError, type Preset } from '@blindkv/shared'
import initialize, {
  type BatchEncoder,
  type Ciphertext,
  type MainModule,
  type Plaintext,
  type SEALContext,
  type SecretKey,
} from 'node-seal/throws'
import type { Limb } from './ntt.ts'
import type { Seeded } from './packing.ts'
import { divisionIn } from './seal-division.ts'
import * as frames from './seal-frames.ts'

export type Library = MainModule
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
  readonly #context: SEALContext
  readonly #parameterId: Uint8Array
  readonly #degree: number
  readonly primes: readonly number[]
  #encoder: BatchEncoder | undefined

  constructor(seal: Library, preset: Preset, primes: readonly number[]) {
    this.#seal = seal
    this.#degree = preset.degree
    this.primes = primes
    this.#context = scoped((own) => {
      const parameters = own(new seal.EncryptionParameters(seal.SchemeType[preset.scheme]))
      const moduli = own(new seal.VectorModulus())
      for (const prime of primes) moduli.push_back(own(new seal.Modulus(BigInt(prime))))
      parameters.setPolyModulusDegree(preset.degree)
      parameters.setCoeffModulus(moduli)
      parameters.setPlainModulus(own(new seal.Modulus(BigInt(preset.plainModulus))))
      return new seal.SEALContext(parameters, false, seal.SecLevelType.tc128)
    })
    if (!this.#context.parametersSet()) {
      throw new BlindKvError('INTERNAL', 'SEAL refuses the preset at 128-bit security')
    }
    this.#parameterId = new Uint8Array(
      scoped((own) => own(this.#context.keyParmsId()).values()).buffer,
    )
  }

  /** A new ternary secret, in NTT form. */
  sampleSecret(): Limb[] {
    return scoped((own) => {
      const secret = own(own(new this.#seal.KeyGenerator(this.#context)).secretKey())
      return frames.readPlaintext(this.#save(secret), this.primes.length, this.#degree)
    })
  }

  /** Makes fresh encryptions of zero under every prime. */
  encryptor(secret: readonly Limb[]): { zero(): Seeded; delete(): void } {
    const generator = scoped(
      (own) => new this.#seal.KeyGenerator(this.#context, this.#loadSecret(own, secret)),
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
    const decryptor = scoped(
      (own) => new this.#seal.Decryptor(this.#context, this.#loadSecret(own, [secret])),
    )
    return {
      decrypt: (parts, isNttForm, slots) =>
        scoped((own) => {
          const plaintext = own(new this.#seal.Plaintext())
          decryptor.decrypt(this.#loadCiphertext(own, parts, isNttForm), plaintext)
          if (!slots) return this.#coefficients(plaintext)
          return frames.readSlots(this.#batchEncoder().decodeBigUint64(plaintext))
        }),
      delete: () => decryptor.delete(),
    }
  }

  /** The coefficients of the plaintext with these slots. */
  encodeSlots(slots: Uint32Array): Limb {
    return scoped((own) => {
      const plaintext = own(new this.#seal.Plaintext())
      this.#batchEncoder().encode(frames.frameSlots(slots), plaintext)
      return this.#coefficients(plaintext)
    })
  }

  /** In a one-prime context, the coefficients of a limb in NTT form. */
  fromNtt(limb: Limb): Limb {
    return scoped((own) => {
      const ciphertext = this.#loadCiphertext(own, [limb, limb], true)
      own(new this.#seal.Evaluator(this.#context)).cipherTransformFromNttInplace(ciphertext)
      return frames.readCiphertext(this.#save(ciphertext), 1, this.#degree)[0]
    })
  }

  #batchEncoder(): BatchEncoder {
    this.#encoder ??= new this.#seal.BatchEncoder(this.#context)
    return this.#encoder
  }

  #save(object: Pick<Plaintext, 'saveToArray'>): Uint8Array {
    return object.saveToArray(this.#seal.ComprModeType.none)
  }

  #coefficients(plaintext: Plaintext): Limb {
    return frames.readPlaintext(this.#save(plaintext), 1, this.#degree)[0]
  }

  #loadSecret(own: Own, limbs: readonly Limb[]): SecretKey {
    const secret = own(new this.#seal.SecretKey())
    secret.loadFromArray(this.#context, frames.frameSecretKey(this.#parameterId, limbs))
    return secret
  }

  #loadCiphertext(own: Own, parts: readonly Limb[], isNttForm: boolean): Ciphertext {
    const ciphertext = own(new this.#seal.Ciphertext())
    ciphertext.loadFromArray(
      this.#context,
      frames.frameCiphertext(this.#parameterId, parts, isNttForm),
    )
    return ciphertext
  }
}

/** Starts a module that `scripts/build/seal-wasm.js` made, and gives it its one extra import. */
export function loadSeal(wasm: WebAssembly.Module): Promise<Library> {
  return initialize({
    // The loader hears of a failure only if this throws, so it cannot be asynchronous.
    instantiateWasm(
      imports: WebAssembly.Imports,
      receive: (started: WebAssembly.Instance) => void,
    ) {
      const memory = (): WebAssembly.Memory =>
        Object.values(instance.exports).filter((each) => each instanceof WebAssembly.Memory)[0]
      const blindkv = { divide: divisionIn(memory) }
      const instance = new WebAssembly.Instance(wasm, { ...imports, blindkv })
      receive(instance)
    },
  })
}
