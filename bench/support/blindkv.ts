/** The product as an operator runs it: the built command line, and the admin routes. */
import { randomUUID } from 'node:crypto'
import { Readable } from 'node:stream'
import { fileURLToPath } from 'node:url'
import { type AdminBody, adminJson } from '../../packages/server/src/cli/admin-client.ts'
import type { TableSummary } from '../../packages/server/src/tables/service.ts'
import { Program } from './processes.ts'

export const inRoot = (path: string): string =>
  fileURLToPath(new URL(`../../${path}`, import.meta.url))

const CLI = inRoot('packages/server/bin/blindkv.js')
const USAGE_PROBE = new URL('usage-probe.js', import.meta.url).href

// Servers inherit it, and `adminJson` reads it.
process.env.BLINDKV_ADMIN_TOKEN = randomUUID()

export function blindkv(args: string[], environment?: NodeJS.ProcessEnv): Program {
  return new Program(process.execPath, [CLI, ...args], environment)
}

export interface Server {
  readonly url: string
  readonly program: Program
  readonly readySeconds: number
}

export interface ServeOptions {
  readonly threads?: number
  readonly kernel?: string
  readonly flags?: string[]
}

export async function serve(data: string, options: ServeOptions = {}): Promise<Server> {
  const { threads = 1, kernel = process.env.BLINDKV_KERNEL, flags = [] } = options
  const start = performance.now()
  const fixed = '--port 0 --rate-limit 0 --epoch-seconds 0 --log-level error'.split(' ')
  const program = blindkv(
    ['serve', '--data', data, '--threads', `${threads}`, ...fixed, ...flags],
    {
      BLINDKV_KERNEL: kernel,
    },
  )
  const url = await program.printed(/^http:\S+(?=\n)/m)
  return { url, program, readySeconds: (performance.now() - start) / 1000 }
}

export async function admin<Result>(
  { url }: Server,
  method: string,
  path: string,
  content?: AdminBody,
): Promise<Result> {
  return adminJson({ url }, method, `/v1/tables${path}`, content)
}

export async function summaryOf(server: Server, name: string): Promise<TableSummary> {
  const { tables } = await admin<{ tables: TableSummary[] }>(server, 'GET', '')
  return tables.find((table) => table.name === name) as TableSummary
}

export interface ImportUsage {
  readonly seconds: number
  readonly cpuSeconds: number
  readonly heapBytes: number
  readonly summary: string
}

/** Runs `blindkv import`. `input` is its standard input. */
export async function runImport(
  args: string[],
  input: Iterable<string> = [],
): Promise<ImportUsage> {
  const start = performance.now()
  const program = new Program(process.execPath, ['--import', USAGE_PROBE, CLI, 'import', ...args])
  // If the command stops reading, its own message says why.
  Readable.from(input).pipe(program.child.stdin.on('error', () => {}))
  const summary = await program.succeeded()
  const usage = JSON.parse(await program.printed(/(?<=^usage ).*/m))
  return { ...usage, summary, seconds: (performance.now() - start) / 1000 }
}
