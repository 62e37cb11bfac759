import { randomInt } from 'node:crypto'
import { type Server, serve } from '../support/blindkv.ts'
import { recordInR, type Scenario } from '../support/context.ts'
import { Meter } from '../support/meter.ts'
import { checkValue, folderWith, keyOf, nameOf, type Shape, usualShape } from '../support/tables.ts'
import { recordThreads } from '../support/turns.ts'

const RUNS = 21
const WAITING = 16
const ROUNDS = 5

/** Holds callers until `count` of them wait, again and again. */
function barrier(count: number): () => Promise<void> {
  const waiting: (() => void)[] = []
  return () =>
    new Promise((resolve) => {
      if (waiting.push(resolve) === count) for (const release of waiting.splice(0)) release()
    })
}

/** The server's CPU time for each of many queries that different clients send at one moment. */
async function cpuWhenWaiting(server: Server, shape: Shape): Promise<number> {
  const meters = Array.from({ length: WAITING }, () => new Meter(server))
  for (const meter of meters) await meter.checkAny(shape)
  const gate = barrier(WAITING)
  for (const meter of meters) meter.gate = gate
  const before = server.program.cpuMilliseconds()
  for (let round = 0; round < ROUNDS; round++) {
    await Promise.all(meters.map((meter) => meter.checkAny(shape)))
  }
  const cpu = server.program.cpuMilliseconds() - before
  await Promise.all(meters.map((meter) => meter.close()))
  return cpu / (ROUNDS * WAITING)
}

async function checkMany(meter: Meter, shape: Shape, length = WAITING): Promise<void> {
  const indices = Array.from({ length }, () => randomInt(shape.rows))
  const values = await (await meter.client).table(nameOf(shape)).getMany(indices.map(keyOf))
  for (const [position, value] of values.entries()) {
    checkValue(shape, indices[position], value && Buffer.from(value).toString())
  }
}

export const bucket: Scenario = async (context) => {
  const shape = usualShape(context)
  const data = await folderWith(context, shape)
  const server = await serve(data)
  const meter = new Meter(server)
  const one = await meter.timeLookups(server, shape, RUNS)
  recordInR(context, '2^20 x 256 B, one thread', one.milliseconds, 0.9)
  context.record('query + reply', (one.sentBytes + one.receivedBytes) / 1e3, 'kB', {
    atMost: 70,
    note: `${one.sentBytes} B up, ${one.receivedBytes} B down`,
  })
  context.record('key upload, once', meter.keyUploadBytes / 1e6, 'MB', { atMost: 0.6 })
  const memory = server.program.memoryBytes() / 2 ** 30
  context.record('memory, mapped files aside', memory, 'GiB', { atMost: 0.7 })
  recordInR(context, '16 queries waiting, CPU for each', await cpuWhenWaiting(server, shape), 0.6)
  const many = await meter.time(3, () => checkMany(meter, shape))
  recordInR(context, 'getMany of 16, for each key', many.milliseconds / WAITING)
  await server.program.stop()

  const restarted = await serve(data, { threads: 2 })
  context.record('restart to ready, two threads', restarted.readySeconds, 's', { atMost: 3 })
  await restarted.program.stop()
  await recordThreads(context, shape, RUNS)

  const small = usualShape(context, 10_000)
  const quick = await meter.timeLookups(await serve(await folderWith(context, small)), small, 51)
  recordInR(context, '10,000 x 256 B', quick.milliseconds, 0.25)
}

export const bucketShapes: Scenario = async (context) => {
  const quotes = { rows: context.scaled(13_000), valueBytes: 100 }
  const long = { rows: context.scaled(2000), valueBytes: 33_000 }
  const server = await serve(await folderWith(context, quotes, long))
  const meter = new Meter(server)
  for (const [keys, atMost] of [
    [1, 25],
    [30, 250],
  ]) {
    const lookup = await meter.time(RUNS, () => checkMany(meter, quotes, keys))
    const kilobytes = (lookup.sentBytes + lookup.receivedBytes) / 1e3
    const note = `${lookup.milliseconds.toFixed(1)} ms`
    context.record(`13,000 x 100 B, traffic for ${keys}`, kilobytes, 'kB', { atMost, note })
  }
  const { milliseconds } = await meter.timeLookups(server, long, RUNS)
  recordInR(context, '2,000 x 33 kB', milliseconds, 1)
}

export const bucketLarge: Scenario = async (context) => {
  const shape = usualShape(context, 2 ** 22)
  const server = await serve(await folderWith(context, shape))
  const { milliseconds } = await new Meter(server).timeLookups(server, shape, 11)
  recordInR(context, '2^22 x 256 B, one thread', milliseconds, 2.5)
  context.record('memory, mapped files aside', server.program.memoryBytes() / 2 ** 30, 'GiB')
  context.record('start to ready, one thread', server.readySeconds, 's')
}
