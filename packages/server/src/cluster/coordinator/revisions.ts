import { BlindKvError, manifestId } from '@blindkv/shared'
import type { AccessState } from '../../access/state.ts'
import { unknownTable } from '../../disk/store.ts'
import { hasCode } from '../../errors.ts'
import { inferKind } from '../../kinds/index.ts'
import { hasDerivedParts, orRowsOnly } from '../../tables/blueprint.ts'
import type { Upload } from '../../tables/destination.ts'
import type { AccessChange, Gate } from '../../tables/service.ts'
import { Turns } from '../../tables/turns.ts'
import {
  blobsMadeFor,
  type Definition,
  type Head,
  isOutdated,
  putDetails,
  readDetails,
} from '../storage/definition.ts'
import { mergeTable } from '../storage/merge.ts'
import type { TableLog } from '../storage/table-log.ts'
import type { Arrangement, Contents, Publisher } from './publisher.ts'

const MOST_CONFLICTS = 20

interface Rearrangement extends Partial<Arrangement> {
  readonly change?: AccessChange
  /** Does nothing unless the table still has this manifest. */
  readonly from?: string
}

/** Every change to a table's definition. Each starts again if another coordinator came first. */
export class Revisions {
  readonly turns = new Turns()
  readonly #log: TableLog
  readonly #publisher: Publisher

  constructor(log: TableLog, publisher: Publisher) {
    this.#log = log
    this.#publisher = publisher
  }

  /** Makes uploaded contents the table. */
  async install(
    contents: Contents,
    stateAfter: Upload['stateAfter'],
    arrangement: Arrangement,
  ): Promise<void> {
    const { name } = contents
    let offered = false
    try {
      await this.#revise(name, async (head) => {
        const old = head.definition
        const state = stateAfter(old && { ...old, ...(await readDetails(this.#log.blobs, old)) })
        const { definition } = await this.#publisher.arrange(contents, state, arrangement)
        offered = true
        if (await this.#publisher.commit(name, head, definition)) return { done: undefined }
        offered = false
        await this.#publisher.discard(name, blobsMadeFor(definition))
      })
    } catch (error) {
      // If the log's answer was lost, it may have taken the definition.
      if (!offered) await this.#publisher.discard(name, [contents.snapshot.id])
      throw error
    }
  }

  /** Gives the table a new snapshot and a new layout. Resolves to the state that they use. */
  rearrange(name: string, { change, from, ...wanted }: Rearrangement): Promise<AccessState> {
    return this.#revise(name, async (head) => {
      const old = await this.#upgraded(defined(name, head))
      const details = await readDetails(this.#log.blobs, old)
      if (from && from !== manifestId(old.manifest)) return { done: details.state }
      const changed = change ? await change(details.state) : details.state
      const contents = await this.#publisher.fold(old, details.lengths)
      const { definition, state } = await this.#orDiscard(contents, () =>
        orRowsOnly(old.settings, (rowsOnly) =>
          this.#publisher.arrange(contents, changed, { ...placeOf(old), ...wanted, rowsOnly }),
        ),
      )
      return (await this.#offer(head, definition)) ? { done: state } : undefined
    })
  }

  /** Derives the table's other parts again, if they lack a write. Its rows keep their layout. */
  async refresh(name: string, gate: Gate): Promise<void> {
    // Most tables have none, and must not wait for a turn to learn that.
    const seen = defined(name, await this.#log.head(name))
    if (isOutdated(seen) || !hasDerivedParts(seen.settings)) return
    await this.#revise(name, async (head) => {
      const old = defined(name, head)
      if (!hasDerivedParts(old.settings)) return { done: undefined }
      const { state, lengths } = await readDetails(this.#log.blobs, old)
      const contents = await this.#publisher.fold(old, lengths)
      if (contents.snapshot.id === old.derivedFrom) return { done: undefined }
      const { definition } = await this.#orDiscard(contents, () =>
        this.#publisher.arrange(contents, state, { ...placeOf(old), saved: old.manifest.parts }),
      )
      return (await gate(() => this.#offer(head, definition))) ? { done: undefined } : undefined
    })
  }

  /** Folds the log into a snapshot, unless that was done since `seen`. Workers need not rebuild. */
  compact(seen: Definition): Promise<void> {
    return this.#revise(seen.name, async (head) => {
      const old = head.definition
      if (old?.snapshot.id !== seen.snapshot.id) return { done: undefined }
      const { state, lengths: earlier } = await readDetails(this.#log.blobs, old)
      const { lengths, ...contents } = await this.#publisher.fold(old, earlier)
      const details = await putDetails(this.#log.blobs, old, { state, lengths })
      const next = { ...old, ...contents, details }
      return (await this.#offer(head, next)) ? { done: undefined } : undefined
    })
  }

  drop(name: string): Promise<void> {
    return this.#revise(name, async (head) => {
      defined(name, head)
      return (await this.#publisher.commit(name, head)) ? { done: undefined } : undefined
    })
  }

  /** Format 1 did not record a table's kind. */
  async #upgraded(old: Definition): Promise<Definition> {
    if (!isOutdated(old)) return old
    const merge = await mergeTable(this.#log, old, await this.#log.latestVersion())
    return {
      ...old,
      settings: { ...old.settings, kind: await inferKind(old.settings, merge.chunks()) },
    }
  }

  #orDiscard<T>({ name, snapshot }: Contents, arrange: () => Promise<T>): Promise<T> {
    return arrange().catch(async (error) => {
      await this.#publisher.discard(name, [snapshot.id])
      throw error
    })
  }

  async #offer(head: Head, next: Definition): Promise<boolean> {
    const taken = await this.#publisher.commit(next.name, head, next)
    if (!taken) await this.#publisher.discard(next.name, [next.snapshot.id, ...blobsMadeFor(next)])
    return taken
  }

  #revise<T>(name: string, attempt: (head: Head) => Promise<{ done: T } | undefined>): Promise<T> {
    return this.turns.take(name, async () => {
      for (let conflicts = 0; conflicts < MOST_CONFLICTS; conflicts += 1) {
        const head = await this.#log.head(name)
        const outcome = await attempt(head).catch(async (error) => {
          // The winner of a race deletes blobs that the loser is still reading.
          if (
            !hasCode(error, 'SUPERSEDED') ||
            (await this.#log.head(name)).sequence === head.sequence
          )
            throw error
        })
        if (outcome) return outcome.done
      }
      throw new BlindKvError('CONTENDED', `other coordinators keep changing table ${name}`)
    })
  }
}

const placeOf = ({ backend, shards }: Definition): Arrangement => ({ backend, shards })

function defined(name: string, { definition }: Head): Definition {
  if (!definition) throw unknownTable(name)
  return definition
}
