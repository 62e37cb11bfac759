import { readFileSync } from 'node:fs'

/** The Node worker's script. The build puts its text here, so that no bundler can lose it. */
export function workerSource(): string {
  return readFileSync(new URL('../../dist/crypto.worker.js', import.meta.url), 'utf8')
}
