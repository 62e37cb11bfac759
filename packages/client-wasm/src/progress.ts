export type Stage =
  | 'load'
  | 'manifest'
  | 'dictionary'
  | 'keygen'
  | 'upload'
  | 'encrypt'
  | 'request'
  | 'decrypt'
  | 'wait'

/** The server limits this client or is busy, or another tab is uploading the keys. */
export type WaitReason = 'rate-limit' | 'busy' | 'other-tab'

export interface LookupProgress {
  readonly table: string
  readonly stage: Stage
  /** 0 when the stage begins, and 1 only when it has ended. */
  readonly fraction: number
  /** Since the stage began. */
  readonly milliseconds: number
  readonly sentBytes: number
  readonly receivedBytes: number
  /** When `request` ends: the bodies as they crossed the network, unless over 8 MiB. */
  readonly sent?: Uint8Array
  readonly received?: Uint8Array
  /** When `request` ends: the time that the server says it took. */
  readonly serverMilliseconds?: number
  /** During `wait`. */
  readonly reason?: WaitReason
  /** During a `wait` that the server asked for. */
  readonly remainingMilliseconds?: number
}

export type ProgressListener = (progress: LookupProgress) => void

/** One call of the app's. */
export interface Caller {
  readonly table: string
  /** How many keys the server sees it ask for. */
  readonly keyCount: number
  readonly signal: AbortSignal
  readonly listeners: readonly ProgressListener[]
}

type Details = Partial<Omit<LookupProgress, 'table' | 'stage' | 'fraction' | 'milliseconds'>>

interface StageReport {
  advance(fraction: number, details?: Details): void
  finish(details?: Details): void
}

/** Reports a stage to the calls that wait for it. A listener that they share is told once. */
export function beginStage(
  stage: Stage,
  audience: Iterable<Caller>,
  initial?: Details,
): StageReport {
  const began = performance.now()
  const report = (fraction: number, details?: Details): void => {
    const milliseconds = performance.now() - began
    const progress = {
      stage,
      fraction,
      milliseconds,
      sentBytes: 0,
      receivedBytes: 0,
      ...initial,
      ...details,
    }
    const told = new Set<ProgressListener>()
    for (const { table, signal, listeners } of audience) {
      for (const listener of listeners) {
        if (signal.aborted || told.has(listener)) continue
        told.add(listener)
        // In a task of its own, so that a listener that throws cannot fail or alter a lookup.
        queueMicrotask(() => listener({ table, ...progress }))
      }
    }
  }
  report(0)
  return {
    advance: (fraction, details) => {
      if (fraction > 0 && fraction < 1) report(fraction, details)
    },
    finish: (details) => report(1, details),
  }
}

export async function duringStage<Result>(
  stage: Stage,
  audience: Iterable<Caller>,
  work: (report: StageReport) => Promise<Result>,
): Promise<Result> {
  const report = beginStage(stage, audience)
  const result = await work(report)
  report.finish()
  return result
}
