import { fork } from 'node:child_process'
import { once } from 'node:events'
import { BlindKvError, type ErrorBody } from '@blindkv/shared'
import { workerFile } from '../package-files.ts'
import { damaged } from './digest.ts'
import type { TableInfo, TableLocation } from './types.ts'

/** `head` reads a table's first record alone, which is quick and finds little. */
export type Depth = 'head' | 'whole'

export interface Finding {
  readonly info: TableInfo
  /** Of the records as they are, after a whole inspection. */
  readonly digest?: number
}

const CRASHES: readonly unknown[] = ['SIGSEGV', 'SIGBUS', 'SIGABRT', 'SIGILL', 'SIGFPE']

/**
 * Gives each table's finding, or its damage. LMDB follows a damaged page wherever it points, which
 * can end a process, so a table is first read by a process of its own.
 */
export async function inspect(
  locations: readonly TableLocation[],
  depth: Depth,
): Promise<(Finding | BlindKvError)[]> {
  const results: (Finding | BlindKvError)[] = []
  while (results.length < locations.length) {
    const child = fork(workerFile('inspection'), { execArgv: [], stdio: 'ignore' })
    child.on('message', (result: Finding | ErrorBody) =>
      results.push('code' in result ? new BlindKvError(result.code, result.message) : result),
    )
    child.send({ locations: locations.slice(results.length), depth })
    const [status, signal] = await once(child, 'close')
    if (results.length === locations.length) break
    if (!CRASHES.includes(signal)) {
      throw new BlindKvError('INTERNAL', `the check of the tables ended with ${signal ?? status}`)
    }
    results.push(damaged(locations[results.length], 'its file is cut short, or a page is broken'))
  }
  return results
}
