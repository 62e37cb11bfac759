import { freemem, platform, totalmem } from 'node:os'
import { BlindKvError } from '@blindkv/shared'
import { mebibytes } from '../errors.ts'

/** The machine's memory, or the container's if that is less. */
export function machineMemory(): number {
  return Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY)
}

/** Counts the memory of tables, those being built and those being retired too. */
export class MemoryBudget {
  readonly limit: number
  used = 0

  constructor(limit: number) {
    this.limit = limit
  }

  /** Throws unless a build of this size can start, once `freed` bytes are given back. */
  check(table: string, bytes: number, freed = 0): void {
    // Elsewhere, `freemem` leaves out caches that the system would give up.
    const free = platform() === 'linux' ? freemem() : Number.POSITIVE_INFINITY
    const room = Math.max(0, Math.min(this.limit - this.used, free) + freed)
    if (bytes <= room) return
    throw new BlindKvError(
      'TABLE_TOO_LARGE',
      `table ${table} needs ${mebibytes(bytes)} of memory to build, and ${mebibytes(room)} is left: add memory, raise --table-memory, or split it into shards`,
    )
  }

  add(bytes: number): void {
    this.used += bytes
  }
}
