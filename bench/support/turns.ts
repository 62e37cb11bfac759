/** Ratios are timed in turns, so that a change in the machine's speed touches all sides alike. */
import { cp, rm } from 'node:fs/promises'
import { serve } from './blindkv.ts'
import { type Context, median } from './context.ts'
import { Meter } from './meter.ts'
import { folderWith, type Shape } from './tables.ts'

export interface Side {
  readonly meter: Meter
  readonly lookup: () => Promise<unknown>
}

export function sideOf(meter: Meter, shape: Shape): Side {
  return { meter, lookup: () => meter.checkAny(shape) }
}

/** Each side's median, in milliseconds. */
export async function timeInTurns(sides: readonly Side[], runs: number): Promise<number[]> {
  const times = sides.map((): number[] => [])
  for (let run = 0; run < runs; run++) {
    for (const [index, { meter, lookup }] of sides.entries()) {
      times[index].push((await meter.time(1, lookup)).milliseconds)
    }
  }
  return times.map(median)
}

/** One table under several settings. A server owns its data folder, so each gets a copy. */
export async function timeSettings(
  data: string,
  shape: Shape,
  settings: readonly Parameters<typeof serve>[1][],
  runs: number,
): Promise<number[]> {
  const copies = settings.map((_, index) => `${data}-copy-${index}`)
  const sides: Side[] = []
  try {
    for (const [index, copy] of copies.entries()) {
      await cp(data, copy, { recursive: true })
      sides.push(sideOf(new Meter(await serve(copy, settings[index])), shape))
    }
    return await timeInTurns(sides, runs)
  } finally {
    for (const { meter } of sides) await meter.close().finally(() => meter.server.program.stop())
    for (const copy of copies) await rm(copy, { recursive: true, force: true })
  }
}

export async function recordThreads(context: Context, shape: Shape, runs: number): Promise<void> {
  const data = await folderWith(context, shape)
  const [one, two] = await timeSettings(data, shape, [{ threads: 1 }, { threads: 2 }], runs)
  const note = `${two.toFixed(1)} ms, against ${one.toFixed(1)} ms`
  context.record('two threads against one', one / two, 'x', { atLeast: 1.6, note })
}
