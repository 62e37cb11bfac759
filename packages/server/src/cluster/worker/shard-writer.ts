import { Mutex } from 'async-mutex'
import type { RowChunk } from '../../rows/chunk.ts'
import type { Draft, ResidentPart } from '../../tables/resident-part.ts'

/** A write is tried before it is logged. This keeps that work for when the log brings it. */
export class ShardWriter {
  readonly #turn = new Mutex()
  #tried?: { rows: RowChunk; draft: Draft }

  /** Whether the rows fit. Lookups go on meanwhile. */
  try(table: ResidentPart, rows: RowChunk): Promise<boolean> {
    return this.#turn.runExclusive(async () => {
      this.#take()?.draft.drop()
      const draft = await table.draft(rows)
      this.#tried = draft && { rows, draft }
      return draft !== undefined
    })
  }

  /** False, with nothing changed, if the rows do not fit. */
  write(table: ResidentPart, rows: Buffer): Promise<boolean> {
    return this.#turn.runExclusive(async () => {
      const tried = this.#take()
      if (tried && rows.equals(tried.rows)) return tried.draft.commit(0).then(() => true)
      tried?.draft.drop()
      return table.write(rows)
    })
  }

  close(): void {
    void this.#turn.runExclusive(() => this.#take()?.draft.drop())
  }

  #take(): { rows: RowChunk; draft: Draft } | undefined {
    const tried = this.#tried
    this.#tried = undefined
    return tried
  }
}
