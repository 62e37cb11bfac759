import { serve } from '../support/blindkv.ts'
import type { Context, Scenario } from '../support/context.ts'
import { Meter } from '../support/meter.ts'
import { folderWith, type Shape, usualShape } from '../support/tables.ts'
import { recordThreads } from '../support/turns.ts'

export function equalityShape(context: Context, rows = 32_768): Shape {
  return { ...usualShape(context, rows), engine: 'equality' }
}

export const equality: Scenario = async (context) => {
  const shape = equalityShape(context)
  const server = await serve(await folderWith(context, shape))
  const meter = new Meter(server)
  const one = await meter.timeLookups(server, shape, 7)
  const ntts = (1000 * one.milliseconds) / context.yardsticks.tfheNtt32768Microseconds
  context.record('32,768 rows, one thread', one.milliseconds, 'ms', { atMost: 240 })
  context.record('the same, in NTT yardsticks', ntts, 'NTTs', { atMost: 8300 })
  context.record('keys', meter.keyUploadBytes / 1e6, 'MB', { atMost: 36 })
  context.record('query', one.sentBytes / 1e6, 'MB', { atMost: 2.9 })
  context.record('reply', one.receivedBytes / 1e6, 'MB', { atMost: 0.3 })
  context.record('memory, mapped files aside', server.program.memoryBytes() / 1e9, 'GB')
  await server.program.stop()
  await recordThreads(context, shape, 7)
}

export const equalitySeal: Scenario = async (context) => {
  const shape = equalityShape(context)
  const server = await serve(await folderWith(context, shape), { flags: ['--backend', 'seal'] })
  const meter = new Meter(server)
  const { milliseconds } = await meter.timeLookups(server, shape, 3)
  context.record('32,768 rows, one thread, SEAL', milliseconds, 'ms', { atMost: 3000 })
  context.record('keys', meter.keyUploadBytes / 1e6, 'MB')
}

export const equalityLarge: Scenario = async (context) => {
  const shape = equalityShape(context, 2 ** 20)
  const server = await serve(await folderWith(context, shape))
  const { milliseconds } = await new Meter(server).timeLookups(server, shape, 1)
  context.record('2^20 rows, one thread', milliseconds / 1000, 's', { atMost: 5.5 })
  const memory = server.program.memoryBytes() / 1e9
  context.record('memory, mapped files aside', memory, 'GB', { atMost: 3 })
  context.record('2M rows in one second', Math.ceil((milliseconds * 2e3) / shape.rows), 'threads', {
    note: 'a projection, without coordination',
  })
}
