import { randomInt } from 'node:crypto'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { Table } from '@blindkv/client-wasm'
import { runImport, serve } from '../support/blindkv.ts'
import { type Context, median, type Scenario, timed } from '../support/context.ts'
import { type Exchange, Meter } from '../support/meter.ts'
import { inPieces } from '../support/tables.ts'

const RUNS = 11

interface Goals {
  readonly milliseconds: number
  readonly kilobytes: number
  readonly gigabytes?: number
  readonly buildSeconds?: number
}

interface Trial {
  readonly name: string
  readonly lines: readonly string[]
  readonly flags: string
  readonly goals: Goals
  /** Asks a new question, and throws if the answer is wrong. */
  ask(table: Table): Promise<void>
}

async function run(context: Context, { name, lines, flags, goals, ask }: Trial): Promise<void> {
  const data = join(context.folder, `records-${name.replace(/\W/g, '')}`)
  const args = ['t', '-', '--format', 'jsonl', '--force', '--data', data, ...flags.split(' ')]
  const imported = await runImport(
    args,
    inPieces(lines.length, (at) => `${lines[at]}\n`),
  )
  const server = await serve(data)
  context.record(`${name}: import and start`, imported.seconds + server.readySeconds, 's', {
    atMost: goals.buildSeconds,
    note: `${server.readySeconds.toFixed(1)} s of it to start`,
  })
  const meter = new Meter(server)
  const table = (await meter.client).table('t')
  await ask(table)
  const [rounds, calls]: [Exchange[][], number[]] = [[[], []], []]
  meter.onLookup = (exchange) => rounds[rounds[0].length - rounds[1].length].push(exchange)
  while (calls.length < RUNS) calls.push(await timed(() => ask(table)))
  const times = rounds.map((round) => median(round.map(({ milliseconds }) => milliseconds)))
  context.record(`${name}: both rounds, through HTTP`, times[0] + times[1], 'ms', {
    atMost: goals.milliseconds,
    note: times.map((time) => time.toFixed(1)).join(' + '),
  })
  context.record('the whole call, in Node.js', median(calls), 'ms')
  const bytes = rounds.reduce((sum, [first]) => sum + first.sentBytes + first.receivedBytes, 0)
  context.record('traffic', bytes / 1e3, 'kB', { atMost: goals.kilobytes })
  context.record('dictionary, once', meter.dictionaryBytes / 1e3, 'kB')
  const memory = server.program.memoryBytes() / 1e9
  context.record('memory, mapped files aside', memory, 'GB', { atMost: goals.gigabytes })
  await server.program.stop()
}

/** Words by Zipf's law, with about as many distinct ones as English has in so much text. */
function documents(count: number, words: number): string[] {
  const vocabulary = 70 * Math.sqrt(count * words)
  const word = (): string => `${Math.floor(vocabulary ** Math.random()).toString(36)}x`
  const text = (length: number): string => Array.from({ length }, word).join(' ')
  return Array.from({ length: count }, (_, id) =>
    JSON.stringify({ id, title: text(3), text: text(1 + randomInt(2 * words)) }),
  )
}

export const search: Scenario = async (context) => {
  const large = context.corpusFile
    ? (await readFile(context.corpusFile, 'utf8')).trim().split('\n')
    : documents(context.scaled(126_240), 43)
  const trials: [string[], Goals][] = [
    [documents(context.scaled(5000), 200), { milliseconds: 25, kilobytes: 300 }],
    [large, { milliseconds: 100, kilobytes: 1400, gigabytes: 1.2, buildSeconds: 30 }],
  ]
  for (const [lines, goals] of trials) {
    async function ask(table: Table): Promise<void> {
      const { id, title, text } = JSON.parse(lines[randomInt(lines.length)])
      const hits = await table.search(`${title} ${text}`)
      if (!hits.some(({ key }) => key === `${id}`)) throw new Error(`${id} did not find itself`)
    }
    const name = `${lines.length.toLocaleString('en')} documents`
    await run(context, { name, lines, flags: '--search title,text --show title', goals, ask })
  }
}

export const find: Scenario = async (context) => {
  const records = Array.from({ length: context.scaled(1e6) }, (_, id) => ({
    id,
    state: `s${randomInt(50)}`,
    age: randomInt(90),
    kind: `k${randomInt(5)}`,
    price: randomInt(10_000) / 100,
    city: `c${randomInt(3000)}`,
  }))
  async function ask(table: Table): Promise<void> {
    const [state, age] = [`s${randomInt(50)}`, randomInt(60)]
    const where = {
      state,
      age: { gte: age },
      kind: { not: 'k0' },
      price: { lt: 80 },
      city: { prefix: 'c1' },
    }
    const expected = records.filter(
      (x) =>
        x.state === state && x.age >= age && x.kind !== 'k0' && x.price < 80 && x.city[1] === '1',
    )
    const { count } = await table.find({ where })
    if (count !== expected.length) throw new Error(`counted ${count}, not ${expected.length}`)
  }
  await run(context, {
    name: '10^6 records',
    lines: records.map((record) => JSON.stringify(record)),
    flags: '--filter state,age:number,kind,price:number,city',
    goals: { milliseconds: 200, kilobytes: 1500 },
    ask,
  })
}
