// Prints node-seal's WebAssembly with its slow division turned into an import, which the SDK's
// `crypto/seal-division.ts` supplies. It is a process of its own, to run beside the bundling.
import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import binaryen from 'binaryen'
import { fail } from '../run.js'

/** The file has no names, so the function's index holds for this one build of node-seal. */
const WASM_SHA256 = '1c3bd1ba3ca7ea51ba34333d01b53a2ee051a0c45290c29bf8bd2ddfc662c1b8'
const DIVISION_INDEX = 57

const original = readFileSync(
  new URL(import.meta.resolve('node-seal/seal_throws_wasm_cf_worker.wasm')),
)
if (createHash('sha256').update(original).digest('hex') !== WASM_SHA256) {
  fail('node-seal has changed: find its division again, as docs/contributing.md describes')
}
const module = binaryen.readBinary(original)
const division = binaryen.getFunctionInfo(module.getFunctionByIndex(DIVISION_INDEX))
module.removeFunction(division.name)
module.addFunctionImport(division.name, 'blindkv', 'divide', division.params, division.results)
process.stdout.write(module.emitBinary())
