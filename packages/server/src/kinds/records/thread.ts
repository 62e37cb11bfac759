import type { RecordsKind } from '@blindkv/shared'
import { Piscina } from 'piscina'
import { threadFailed } from '../../addon/job.ts'
import { unwrap } from '../../errors.ts'
import { workerFile } from '../../package-files.ts'
import type { Chunks } from '../../rows/streams.ts'
import type { Derived } from '../kind.ts'

const IDLE_MILLISECONDS = 10_000

let thread: Piscina | undefined

/** Indexing takes seconds, in which the event loop must go on answering. */
export async function deriveInThread(stored: Chunks, kind: RecordsKind): Promise<Derived> {
  thread ??= new Piscina({
    filename: workerFile('records'),
    minThreads: 0,
    maxThreads: 1,
    idleTimeout: IDLE_MILLISECONDS,
    recordTiming: false,
    execArgv: [],
  }).on('error', () => {})
  const chunks = await Array.fromAsync(stored, (chunk) => new Uint8Array(chunk))
  const transferList = chunks.map(({ buffer }) => buffer) as never
  return unwrap(await thread.run({ chunks, kind }, { transferList }).catch(threadFailed))
}
