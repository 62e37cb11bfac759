import type { SEALLibrary } from 'node-seal/implementation/seal.js'
import nodeSeal from 'node-seal/throws_wasm_cf_worker_es.js'
import { divisionIn } from './seal-division.ts'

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
