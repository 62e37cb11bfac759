import { createHash, randomInt } from 'node:crypto'
import { join } from 'node:path'
import { checkPassword } from '@blindkv/client-wasm'
import { findTables } from '../../packages/server/src/disk/store.ts'
import { runImport, serve, summaryOf } from '../support/blindkv.ts'
import { type Context, recordInR, type Scenario } from '../support/context.ts'
import { Meter } from '../support/meter.ts'
import { inPieces, noise } from '../support/tables.ts'

const TABLE = 'passwords'
const PREFIXES = 2 ** 48
/** Password n is seen n times. Password 0, whose count is 0, is never stored. */
const PASSWORDS = Array.from({ length: 8 }, (_, count) => `correct horse ${count}`)

/** Sorted lines like those of Pwned Passwords: evenly spread hashes, and a few real ones. */
function hashLines(rows: number): Iterable<string> {
  const planted = new Map(
    PASSWORDS.map((password, count) => {
      const hash = createHash('sha1').update(password).digest('hex')
      const after = Math.floor((Number.parseInt(hash.slice(0, 12), 16) / PREFIXES) * rows)
      return [after, `${hash}:${count}\r\n`]
    }),
  )
  return inPieces(rows, (index) => {
    const prefix = Math.floor((index / rows) * PREFIXES)
    const halves = [Math.floor(prefix / 2 ** 24), prefix % 2 ** 24]
    const hash =
      halves.map((half) => half.toString(16).padStart(6, '0')).join('') + noise(index, 28)
    // A share of 1/n of the hashes is seen n times or more.
    const count = Math.floor(2 ** 24 / (1 + (Math.imul(index, 0x9e3779b1) >>> 8)))
    return `${hash}:${count}\r\n${planted.get(index) ?? ''}`.toUpperCase()
  })
}

const folderOf = (context: Context): string => join(context.folder, `hashes-${context.scaled(1e8)}`)

export const hashesImport: Scenario = async (context) => {
  const args = [TABLE, '-', '--format', 'hibp', '--data', folderOf(context)]
  const usage = await runImport(args, hashLines(context.scaled(1e8)))
  context.record('import 10^8 hashes', usage.seconds / 60, 'min', {
    atMost: 15,
    note: `${(usage.cpuSeconds / 60).toFixed(1)} min of CPU`,
  })
  context.record('largest JavaScript heap', usage.heapBytes / 1e6, 'MB', { atMost: 512 })
}

export const hashes: Scenario = async (context) => {
  const data = folderOf(context)
  const tables = await findTables(data).catch(() => undefined)
  if (!tables?.has(TABLE)) await hashesImport(context)
  const server = await serve(data)
  const meter = new Meter(server)
  const table = (await meter.client).table(TABLE)
  const lookup = await meter.time(11, async () => {
    const count = randomInt(PASSWORDS.length)
    const seen = await checkPassword(table, PASSWORDS[count])
    if (seen !== count) throw new Error(`a password seen ${count} times was answered with ${seen}`)
  })
  recordInR(context, '10^8 hashes, one thread', lookup.milliseconds, 2.3)
  const memory = server.program.memoryBytes() / 1e9
  context.record('memory, mapped files aside', memory, 'GB', { atMost: 1.6 })
  context.record('query + reply', (lookup.sentBytes + lookup.receivedBytes) / 1e3, 'kB')
  context.record('start to ready, one thread', server.readySeconds, 's')
  const { rows, memoryBytes } = await summaryOf(server, TABLE)
  context.record('two billion hashes', (2 * memoryBytes) / rows, 'GB', {
    note: `a projection, with ${((2e9 * lookup.milliseconds) / rows).toFixed(0)} ms of CPU a lookup`,
  })
}
