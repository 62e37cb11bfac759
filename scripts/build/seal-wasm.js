// Prints node-seal's WebAssembly with its slow division turned into an import, which the SDK's
// `crypto/seal-division.ts` supplies. Plain JavaScript, because tsx takes ten seconds over binaryen.
import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import binaryen from 'binaryen'
import { fail } from '../run.js'

/** The file has no names, so the index, as a profile shows it, holds for this one build. */
const WASM_SHA256 = 'b30d3776265a56373a2001d2cd48baa8d72ddd571e04ddfaefd4c231271170e4'
const DIVISION_INDEX = 79

/** Only those that the file has, so that binaryen writes nothing that asks more of a browser. */
const FEATURES =
  binaryen.Features.BulkMemory |
  binaryen.Features.BulkMemoryOpt |
  binaryen.Features.ExceptionHandling |
  binaryen.Features.Multivalue |
  binaryen.Features.NontrappingFPToInt |
  binaryen.Features.ReferenceTypes |
  binaryen.Features.SignExt

const original = readFileSync(new URL('seal_throws.wasm', import.meta.resolve('node-seal/throws')))
if (createHash('sha256').update(original).digest('hex') !== WASM_SHA256) {
  fail('node-seal has changed: find its division again, as docs/contributing.md describes')
}
const module = binaryen.readBinary(original)
module.setFeatures(FEATURES)
const division = binaryen.getFunctionInfo(module.getFunctionByIndex(DIVISION_INDEX))
module.removeFunction(division.name)
module.addFunctionImport(division.name, 'blindkv', 'divide', division.params, division.results)
process.stdout.write(module.emitBinary())
