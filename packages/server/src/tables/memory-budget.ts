import { freemem, platform } from 'node:os'
import { BlindKvError } from '@blindkv/shared'
import type { Plan } from '../addon/types.ts'
import { mebibytes } from '../errors.ts'

/** What a table keeps, and what it needs while it is built. */
export type MemoryNeeds = Pick<Plan, 'memoryBytes' | 'buildBytes'>

export function tooLarge(
  table: string,
  bytes: number,
  purpose: string,
  room: number,
): BlindKvError {
  return new BlindKvError(
    'TABLE_TOO_LARGE',
    `table ${table} needs ${mebibytes(bytes)} of memory ${purpose}, and ${mebibytes(Math.max(0, room))} is left: add memory, raise --table-memory, or split it into shards`,
  )
}

/** Counts the memory of tables, those being built and those being retired too. */
export class MemoryBudget {
  readonly limit: number
  used = 0
  #starting = true

  constructor(limit: number) {
    this.limit = limit
  }

  /**
   * Until now a table needed room only for what it keeps. Stored tables were accepted in another
   * order than they are loaded in, and a process that is starting has memory to spare.
   */
  started(): void {
    this.#starting = false
  }

  /** Throws unless this build can start, once `freed` bytes are given back. */
  check(table: string, { memoryBytes, buildBytes }: MemoryNeeds, freed = 0): void {
    // Elsewhere, `freemem` leaves out caches that the system would give up.
    const free = platform() === 'linux' ? freemem() : Number.POSITIVE_INFINITY
    const allowance = this.limit - this.used + (this.#starting ? buildBytes - memoryBytes : 0)
    const room = Math.min(allowance, free) + freed
    if (buildBytes > room) throw tooLarge(table, buildBytes, 'to build', room)
  }

  /**
   * Throws unless the tables can all be held as they will be after their next builds, with room
   * for any one of them to start an epoch. Otherwise a restart or a revocation could fail later.
   */
  checkLasting(table: string, own: MemoryNeeds, others: readonly MemoryNeeds[]): void {
    const kept = others.reduce((total, { memoryBytes }) => total + memoryBytes, 0)
    const epochBytes = Math.max(...[own, ...others].map(({ buildBytes }) => buildBytes))
    const bytes = own.memoryBytes + epochBytes
    if (bytes <= this.limit - kept) return
    throw tooLarge(table, bytes, 'with room for the epochs of grants tables', this.limit - kept)
  }

  add(bytes: number): void {
    this.used += bytes
  }
}
