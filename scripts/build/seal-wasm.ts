// node-seal's WebAssembly spends nine tenths of the time to make a context in one division routine.
// The SDK ships it with that function's body replaced, and all its other code and data as they are.
import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import loadWabt from 'wabt'
import { inRoot } from './files.ts'

const CODE_SECTION = 10
const PREAMBLE_BYTES = 8
/** Of the division's body in node-seal 6.0.3. */
const SLOW_DIVISION_SHA256 = '3a67c2f19abe2f7524ed7db825af3eb0c2dafc4e74e9979fc4b30b1c06702a4c'

/** An unsigned LEB128 number, and the offset after it. */
function readNumber(bytes: Uint8Array, start: number): [number, number] {
  const end = start + bytes.subarray(start).findIndex((byte) => byte < 128) + 1
  return [bytes.subarray(start, end).reduceRight((sum, byte) => 128 * sum + (byte & 127), 0), end]
}

function writeNumber(number: number): number[] {
  return number < 128 ? [number] : [128 | (number & 127), ...writeNumber(number >> 7)]
}

function readSized(bytes: Uint8Array, offset: number): [Uint8Array, number] {
  const [length, start] = readNumber(bytes, offset)
  return [bytes.subarray(start, start + length), start + length]
}

function writeSized(contents: Uint8Array): Uint8Array {
  return Buffer.concat([Buffer.from(writeNumber(contents.length)), contents])
}

/** A module's function bodies, and a way to write the module again with others. */
function openCode(module: Uint8Array): {
  bodies: Uint8Array[]
  withBodies(bodies: Uint8Array[]): Uint8Array
} {
  let start = PREAMBLE_BYTES
  while (module[start] !== CODE_SECTION) start = readSized(module, start + 1)[1]
  const [section, end] = readSized(module, start + 1)
  let [count, offset] = readNumber(section, 0)
  const bodies: Uint8Array[] = []
  while (bodies.length < count) [bodies[bodies.length], offset] = readSized(section, offset)
  return {
    bodies,
    withBodies(others) {
      const code = Buffer.concat([Buffer.from(writeNumber(count)), ...others.map(writeSized)])
      return Buffer.concat([module.subarray(0, start + 1), writeSized(code), module.subarray(end)])
    },
  }
}

export async function assembleDivision(): Promise<Uint8Array> {
  const path = inRoot('scripts/build/long-division.wat')
  return (await loadWabt()).parseWat(path, readFileSync(path, 'utf8')).toBinary({}).buffer
}

export async function sealWasm(): Promise<Uint8Array> {
  const require = createRequire(inRoot('packages/client-wasm/package.json'))
  const seal = openCode(readFileSync(require.resolve('node-seal/seal_throws_wasm_cf_worker.wasm')))
  const index = seal.bodies.findIndex(
    (body) => createHash('sha256').update(body).digest('hex') === SLOW_DIVISION_SHA256,
  )
  if (index < 0) throw new Error("node-seal's division has changed: see scripts/build/seal-wasm.ts")
  const [division] = openCode(await assembleDivision()).bodies
  return seal.withBodies(seal.bodies.with(index, division))
}
