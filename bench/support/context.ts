export interface Yardsticks {
  /** R: the time that one core takes to read 1 GiB. */
  readonly readGibMilliseconds: number
  readonly tfheNtt4096Microseconds: number
  readonly tfheNtt32768Microseconds: number
  readonly [name: string]: number
}

export interface Figure {
  readonly name: string
  readonly value: number
  readonly unit: string
  readonly atMost?: number
  readonly atLeast?: number
  readonly note?: string
}

/** What a scenario works with. */
export interface Context {
  readonly yardsticks: Yardsticks
  /** Holds tables, which scenarios share. */
  readonly folder: string
  /** Takes the results. */
  readonly out: string
  readonly peersFile?: string
  readonly corpusFile?: string
  /** A row count or a duration at this run's scale. */
  scaled(full: number): number
  record(
    name: string,
    value: number,
    unit: string,
    details?: Omit<Figure, 'name' | 'value' | 'unit'>,
  ): void
}

export type Scenario = (context: Context) => Promise<void>

export function quantile(values: readonly number[], fraction: number): number {
  return values.toSorted((a, b) => a - b)[Math.round(fraction * (values.length - 1))]
}

export const median = (values: readonly number[]): number => quantile(values, 0.5)

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now()
  await work()
  return performance.now() - start
}

export async function medianOf(runs: number, work: () => Promise<unknown>): Promise<number> {
  const times: number[] = []
  while (times.length < runs) times.push(await timed(work))
  return median(times)
}

/** Records a time as a multiple of R, so that machines can be compared. */
export function recordInR(
  context: Context,
  name: string,
  milliseconds: number,
  atMost?: number,
): void {
  const value = milliseconds / context.yardsticks.readGibMilliseconds
  context.record(name, value, 'R', { atMost, note: `${milliseconds.toFixed(1)} ms` })
}

/** Runs `step` again and again, at least once, until `work` is done. */
export async function whileDoing(
  work: Promise<unknown>,
  step: () => Promise<unknown>,
): Promise<void> {
  let done = false
  const repeat = async (): Promise<void> => {
    do await step()
    while (!done)
  }
  const finish = (): void => {
    done = true
  }
  await Promise.all([work.finally(finish), repeat()])
}
