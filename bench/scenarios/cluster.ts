import { mkdtemp, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { serve } from '../support/blindkv.ts'
import { startCluster } from '../support/cluster.ts'
import type { Context, Scenario } from '../support/context.ts'
import { closeClients, Meter } from '../support/meter.ts'
import { stopPrograms } from '../support/processes.ts'
import { folderWith, type Shape, usualShape } from '../support/tables.ts'
import { type Side, sideOf, timeInTurns } from '../support/turns.ts'
import { equalityShape } from './equality.ts'

/** Median lookup times of one table with so many workers, where 0 is one machine without NATS. */
async function timeWith(
  context: Context,
  shape: Shape,
  workerCounts: number[],
  runs: number,
): Promise<number[]> {
  const data = await folderWith(context, shape)
  const scratch = await mkdtemp(join(context.folder, 'cluster-'))
  const sides: Side[] = []
  try {
    for (const workers of workerCounts) {
      const folder = join(scratch, `${workers}`)
      const server = await (workers ? startCluster(folder, data, workers) : serve(data))
      sides.push(sideOf(new Meter(server), shape))
    }
    return await timeInTurns(sides, runs)
  } finally {
    await closeClients()
    await stopPrograms()
    await rm(scratch, { recursive: true })
  }
}

async function overhead(
  context: Context,
  shape: Shape,
  runs: number,
  atMost: number,
): Promise<void> {
  const [alone, coordinated] = await timeWith(context, shape, [0, 1], runs)
  const name = `coordination adds, ${shape.engine ?? 'bucket'}`
  context.record(name, coordinated - alone, 'ms', { atMost, note: `to ${alone.toFixed(1)} ms` })
}

async function speedUp(context: Context, name: string, shape: Shape, runs: number): Promise<void> {
  const [one, two] = await timeWith(context, shape, [1, 2], runs)
  const note = `${two.toFixed(0)} ms, against ${one.toFixed(0)} ms`
  context.record(`two workers against one, ${name}`, one / two, 'x', { atLeast: 1.6, note })
}

export const cluster: Scenario = async (context) => {
  await overhead(context, usualShape(context, 10_000), 51, 5)
  await overhead(context, equalityShape(context), 11, 40)
  await speedUp(context, '2^18 equality', equalityShape(context, 2 ** 18), 5)
  // 2^18 rows fill eight partitions exactly, so one of two hashed shards needs a fifth.
  await speedUp(context, '250,000 equality', equalityShape(context, 250_000), 5)
}

export const clusterLarge: Scenario = (context) =>
  speedUp(context, '2^22 bucket', usualShape(context, 2 ** 22), 11)
