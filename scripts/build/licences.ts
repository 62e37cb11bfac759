import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { type Files, inRoot } from './files.ts'

function licenceOf(name: string): string {
  const folder = inRoot('node_modules', name)
  const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each))
  if (!file) throw new Error(`${name} is bundled, but has no licence file`)
  return `${name}\n\n${readFileSync(join(folder, file), 'utf8')}`
}

/** The licences of blindkv, of seal.wasm, and of the packages that the SDK bundles. */
export function licenceFiles(outdir: string): Files {
  const read = (path: string): string => readFileSync(inRoot(path), 'utf8')
  const bundled = Object.keys({
    ...JSON.parse(read('packages/shared/package.json')).dependencies,
    ...JSON.parse(read('packages/client-wasm/package.json')).devDependencies,
  }).filter((name) => !name.startsWith('@blindkv/'))
  const sections = [read('LICENSE'), read('packages/client-wasm/NOTICE'), ...bundled.map(licenceOf)]
  return new Map([[join(outdir, 'LICENSES.txt'), sections.join(`\n${'-'.repeat(80)}\n\n`)]])
}
