import { freemem, platform } from 'node:os'
import { BlindKvError, familyOf, sum } from '@blindkv/shared'
import { ENGINE_TRAITS } from '../engines/index.ts'
import { mebibytes } from '../errors.ts'
import type { PlannedPart } from './blueprint.ts'
import { takesWritesInPlace } from './blueprint.ts'

/** What a table will need for good. */
interface Reservation {
  readonly memoryBytes: number
  readonly buildBytes: number
  /** A part that takes no writes in place is built again and again, beside itself. */
  readonly rebuildBytes: number
  readonly workingBytes: number
}

function reservationFor(parts: readonly PlannedPart[]): Reservation {
  const buildBytes = sum(parts.map((part) => part.buildBytes))
  return {
    memoryBytes: sum(parts.map((part) => part.memoryBytes)),
    buildBytes,
    rebuildBytes: parts.every(takesWritesInPlace) ? 0 : buildBytes,
    workingBytes: Math.max(
      ...parts.map(({ engine }) => ENGINE_TRAITS[familyOf(engine)].workingBytes),
    ),
  }
}

// Elsewhere, `freemem` leaves out caches that the system would give up.
const freeBytes = (): number => (platform() === 'linux' ? freemem() : Number.POSITIVE_INFINITY)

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
  readonly #reservations = new Map<string, Reservation>()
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

  /** Throws unless this build can start now. */
  check(table: string, { memoryBytes, buildBytes }: PlannedPart): void {
    const allowance = this.limit - this.used + (this.#starting ? buildBytes - memoryBytes : 0)
    const room = Math.min(allowance, freeBytes())
    if (buildBytes > room) throw tooLarge(table, buildBytes, 'to build', room)
  }

  /**
   * Throws if the table would grow to where the tables cannot all be held, with room for the next
   * build of any one. Otherwise a restart or a revocation could fail later.
   */
  checkLasting(table: string, parts: readonly PlannedPart[]): void {
    const [own, before] = [reservationFor(parts), this.#reservations.get(table)]
    const grows = (need: keyof Reservation): boolean => own[need] > (before?.[need] ?? 0)
    if (!(grows('buildBytes') || grows('rebuildBytes') || grows('workingBytes'))) return
    const others = [...this.#reservations.values()].filter((each) => each !== before)
    const most = (need: keyof Reservation): number =>
      Math.max(...[own, ...others].map((each) => each[need]))
    const bytes =
      Math.max(own.buildBytes, own.memoryBytes + most('rebuildBytes')) + most('workingBytes')
    const kept = sum(others.map(({ memoryBytes }) => memoryBytes))
    const room = Math.min(this.limit - kept, freeBytes() + this.used - kept)
    if (bytes > room) throw tooLarge(table, bytes, 'with room for lookups and rebuilds', room)
  }

  /** Without `parts`, the table is gone. */
  reserve(table: string, parts?: readonly PlannedPart[]): void {
    if (parts) this.#reservations.set(table, reservationFor(parts))
    else this.#reservations.delete(table)
  }

  add(bytes: number): void {
    this.used += bytes
  }
}
