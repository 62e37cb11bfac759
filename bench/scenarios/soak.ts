import { setTimeout as sleep } from 'node:timers/promises'
import { BlindKvError } from '@blindkv/client-wasm'
import { type Server, serve } from '../support/blindkv.ts'
import { median, quantile, type Scenario, timed, whileDoing } from '../support/context.ts'
import { Meter } from '../support/meter.ts'
import { Program } from '../support/processes.ts'
import { folderWith, type Shape, usualShape } from '../support/tables.ts'
import { Writer } from '../support/writer.ts'

const NEW_CLIENT_MILLISECONDS = 5000
const AT_ONCE = 32

/** A process of its own, as a load balancer is: this one's event loop is busy with the clients. */
const HEALTH_PROBE = `
  const check = () => {
    const start = performance.now()
    require('node:http').get(process.argv[1], (response) => {
      console.log(response.resume().statusCode === 200 ? performance.now() - start : Infinity)
      setTimeout(check, 100)
    })
  }
  check()`

/** Lookups a second, with the queue never empty. */
async function capacity(server: Server, shape: Shape): Promise<number> {
  const meter = new Meter(server)
  await meter.checkAny(shape)
  const fourLookups = async (): Promise<void> => {
    for (let run = 0; run < 4; run++) await meter.checkAny(shape)
  }
  const milliseconds = await timed(() => Promise.all(Array.from({ length: AT_ONCE }, fourLookups)))
  await meter.close()
  return (1000 * 4 * AT_ONCE) / milliseconds
}

interface Tally {
  answered: number
  refused: number
  failed: number
  wrong: number
}

/** A new client, which asks at a fixed rate whatever the server does, and never asks twice. */
async function visitor(server: Server, writer: Writer, rate: number, tally: Tally): Promise<void> {
  const meter = new Meter(server)
  let refusals = 0
  meter.onLookup = ({ response }) => {
    if (![429, 503].includes(response.status)) return
    refusals++
    throw new Error('refused')
  }
  const calls: Promise<unknown>[] = []
  const start = performance.now()
  while (calls.length < (rate * NEW_CLIENT_MILLISECONDS) / 1000) {
    await sleep(Math.max(0, start + (1000 * calls.length) / rate - performance.now()))
    const call = writer.checkLookup(meter).then(
      () => tally.answered++,
      (error) => (error instanceof BlindKvError ? tally.failed++ : tally.wrong++),
    )
    calls.push(call)
  }
  await Promise.all(calls)
  // The SDK saw each refusal as a failure.
  tally.failed -= refusals
  tally.refused += refusals
  await meter.close()
}

export const soak: Scenario = async (context) => {
  const shape = usualShape(context)
  const seconds = context.scaled(600)
  // Kept keys are bounded, and this bound is small enough to be reached early in the run.
  const server = await serve(await folderWith(context, shape), { flags: ['--key-memory', '16'] })
  const rate = 2 * (await capacity(server, shape))
  const writer = new Writer(server, shape)
  const tally: Tally = { answered: 0, refused: 0, failed: 0, wrong: 0 }
  const visitors: Promise<void>[] = []
  const probe = new Program(process.execPath, ['-e', HEALTH_PROBE, `${server.url}/healthz`])
  const memory: number[] = []

  await probe.printed(/\n/)
  const writing = writer.run(seconds, 100, 500)
  const arrivals = whileDoing(writing, () => {
    visitors.push(visitor(server, writer, rate, tally))
    return sleep(NEW_CLIENT_MILLISECONDS)
  })
  await whileDoing(arrivals, async () => {
    memory.push(server.program.memoryBytes())
    await sleep(100)
  })
  await Promise.all(visitors)
  if (probe.child.exitCode !== null) throw new Error(`a health check failed:\n${probe.output}`)
  // The first check, before the load, also paid for the probe's own start.
  const health = probe.output.trim().split('\n').slice(1).map(Number)

  const quarter = memory.length / 4
  const [early, late] = [
    median(memory.slice(quarter, 2 * quarter)),
    median(memory.slice(3 * quarter)),
  ]
  const note = `${seconds} s, ${visitors.length} clients, ${tally.answered} answered, ${tally.refused} refused`
  context.record('offered', rate, 'lookups/s', { note })
  context.record('wrong answers', tally.wrong, '', { atMost: 0 })
  context.record('failures other than refusals', tally.failed, '', { atMost: 0 })
  context.record('memory, last quarter against second', late / early, 'x', {
    atMost: 1.05,
    note: `${(late / 2 ** 30).toFixed(2)} GiB`,
  })
  context.record('health, slowest', quantile(health, 1), 'ms', {
    atMost: 50,
    note: `99th percentile ${quantile(health, 0.99).toFixed(1)} ms`,
  })
  if (tally.wrong > 0) throw new Error(`${tally.wrong} answers were wrong`)
}
