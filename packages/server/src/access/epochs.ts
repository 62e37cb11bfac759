import type { FastifyBaseLogger } from 'fastify'
import type { RuleChange, RuleOutcome } from '../addon/access-types.ts'
import { codedError } from '../errors.ts'
import type { Holds } from '../tables/holds.ts'
import type { Service } from '../tables/service.ts'
import { type AccessState, type GrantsState, wrongMode } from './state.ts'

interface StartedEpoch {
  readonly epoch: number
  /** The first epoch that grants among the outcomes open. */
  readonly firstEpoch: number
  readonly outcomes: readonly RuleOutcome[]
}

/** Changes that wait for one table's next epoch. */
interface Gathering {
  readonly changes: RuleChange[]
  readonly started: Promise<StartedEpoch>
}

export function grantsState(table: string, state: AccessState): GrantsState {
  if (state.mode === 'grants') return state
  throw wrongMode(table, state.mode, 'grants')
}

/** Starts the epochs of `grants` tables. Changes that arrive during one build share the next. */
export class Epochs {
  readonly #service: Service
  readonly #gatherings = new Map<string, Gathering>()
  readonly #holds: Holds
  #timer?: NodeJS.Timeout

  constructor(service: Service, holds: Holds) {
    this.#service = service
    this.#holds = holds
  }

  /** Resolves when lookups are answered from an epoch that began after this call. */
  async start(table: string): Promise<number> {
    return (await this.#gathering(table).started).epoch
  }

  async change(table: string, change: RuleChange): Promise<RuleOutcome & StartedEpoch> {
    const { changes, started } = this.#gathering(table)
    const index = changes.push(change) - 1
    const result = await started
    const outcome = result.outcomes[index]
    if (outcome.error) throw codedError(outcome.error)
    return { ...result, ...outcome }
  }

  /** Epochs come whether or not anything was written, so that their coming shows nothing. */
  repeat(seconds: number, log: FastifyBaseLogger): void {
    if (seconds === 0) return
    const report = (error: unknown): void => log.error({ err: error }, 'an epoch did not start')
    const renew = async (table: string): Promise<void> => {
      const { manifest } = await this.#service.build(table)
      if (manifest.access.mode === 'grants' && this.#timer) await this.start(table)
    }
    const tick = async (): Promise<void> => {
      await this.#service.loaded
      for (const name of await this.#service.tableNames()) await renew(name).catch(report)
    }
    const run = (): unknown =>
      tick()
        .catch(report)
        .then(() => this.#timer?.refresh())
    this.#timer = setTimeout(run, seconds * 1000).unref()
  }

  stop(): void {
    clearTimeout(this.#timer)
    this.#timer = undefined
  }

  #gathering(table: string): Gathering {
    const open = this.#gatherings.get(table)
    if (open) return open
    const changes: RuleChange[] = []
    const close = (): void => {
      if (this.#gatherings.get(table)?.changes === changes) this.#gatherings.delete(table)
    }
    const started = this.#holds.change(table, () => this.#rebuild(table, changes, close))
    const gathering = { changes, started: started.finally(close) }
    this.#gatherings.set(table, gathering)
    return gathering
  }

  async #rebuild(table: string, changes: RuleChange[], close: () => void): Promise<StartedEpoch> {
    const service = this.#service
    await service.loaded
    let firstEpoch = 0
    let outcomes: RuleOutcome[] = []
    const built = await service.rebuild(table, async (current) => {
      close()
      const state = grantsState(table, current)
      if (changes.length === 0) return state
      firstEpoch = state.epoch + 1
      const json = JSON.stringify(changes)
      const changed = await service.pool.call('changeRules', state.rules, firstEpoch, json)
      outcomes = changed.outcomes
      return { ...state, rules: changed.rules, census: changed.census, groups: changed.groups }
    })
    return { epoch: grantsState(table, built).epoch, firstEpoch, outcomes }
  }
}
