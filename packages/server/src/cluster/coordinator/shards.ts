import { setMaxListeners } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { BlindKvError, FORMAT } from '@blindkv/shared'
import type { NatsConnection } from '@nats-io/transport-node'
import { LRUCache } from 'lru-cache'
import { hasCode } from '../../errors.ts'
import { call, NoAnswer, Silence } from '../nats/calls.ts'
import { PATIENCE_MILLISECONDS, RETRY_MILLISECONDS } from '../nats/streams.ts'
import {
  type CallName,
  type RequestOf,
  type ResultOf,
  rollCallSubject,
  shardSubject,
} from '../shard-calls.ts'

const ROLL_CALL_MILLISECONDS = 1000
/** A roll call ends this long after its latest answer. */
const STRAGGLER_MILLISECONDS = 50
const ROLL_LIFETIME_MILLISECONDS = 5000
/** NATS goes on sending to a replica that is cut off, for minutes by default. */
const SUSPICION_MILLISECONDS = 600_000

const eachShard = (shards: number): number[] => Array.from({ length: shards }, (_, shard) => shard)

/** Reaches the workers. */
export class Shards {
  readonly #connection: NatsConnection
  readonly #suspectUntil = new Map<number, number>()
  readonly #rolls = new LRUCache<number, string[]>({
    max: FORMAT.maxShards,
    ttl: ROLL_LIFETIME_MILLISECONDS,
    allowStale: true,
    ignoreFetchAbort: true,
    fetchMethod: (shard) => this.#replicas(shard),
  })

  constructor(connection: NatsConnection) {
    this.#connection = connection
  }

  /** Asks one replica of each shard. If one shard fails, the others' work is cancelled. */
  async askAll<N extends CallName>(
    shards: number,
    name: N,
    request: RequestOf<N>,
    signal?: AbortSignal,
  ): Promise<ResultOf<N>[]> {
    const failed = new AbortController()
    const either = signal ? AbortSignal.any([signal, failed.signal]) : failed.signal
    setMaxListeners(shards, either)
    try {
      return await Promise.all(
        eachShard(shards).map((shard) => this.#ask<ResultOf<N>>(shard, { name, request }, either)),
      )
    } catch (error) {
      failed.abort()
      throw error
    }
  }

  /** Asks every replica that is up, and passes over any that goes down. Results are by shard. */
  async askReplicas<N extends CallName>(
    shards: number,
    name: N,
    request: RequestOf<N>,
  ): Promise<ResultOf<N>[][]> {
    const ask = (subject: string): Promise<ResultOf<N>[]> =>
      call<ResultOf<N>>(this.#connection, subject, { name, request }).then(
        (result) => [result],
        (error) => (error instanceof NoAnswer ? [] : Promise.reject(error)),
      )
    const askEach = async (subjects: string[]): Promise<ResultOf<N>[]> =>
      (await Promise.all(subjects.map(ask))).flat() as ResultOf<N>[]
    return Promise.all((await this.#rollCall(shards)).map(askEach))
  }

  /** The shards for which no worker is up. */
  async missing(shards: number): Promise<number[]> {
    const replicas = await this.#rollCall(shards)
    return eachShard(shards).filter((shard) => replicas[shard].length === 0)
  }

  #rollCall(shards: number): Promise<string[][]> {
    return Promise.all(eachShard(shards).map((shard) => this.#replicas(shard)))
  }

  async #ask<T>(shard: number, message: unknown, signal: AbortSignal): Promise<T> {
    let deadline: number | undefined
    for (;;) {
      // After a silence the queue group is passed by, in favour of a replica known to be alive.
      const suspect = Date.now() < (this.#suspectUntil.get(shard) ?? 0)
      const subject = suspect ? await this.#liveReplica(shard) : shardSubject(shard)
      try {
        if (subject) return await call<T>(this.#connection, subject, message, signal)
      } catch (error) {
        if (hasCode(error, 'TABLE_TOO_LARGE'))
          return this.#askRoomiest(shard, message, signal, error)
        if (!(error instanceof NoAnswer)) throw error
        if (error instanceof Silence)
          this.#suspectUntil.set(shard, Date.now() + SUSPICION_MILLISECONDS)
      }
      this.#rolls.delete(shard)
      deadline ??= Date.now() + PATIENCE_MILLISECONDS
      if (signal.aborted) throw new BlindKvError('ABORTED')
      if (Date.now() > deadline) {
        throw new BlindKvError('SHARD_UNAVAILABLE', `no worker answers for shard ${shard}`)
      }
      await sleep(RETRY_MILLISECONDS)
    }
  }

  /** One replica lacks the memory for a table, and another may have it. */
  async #askRoomiest<T>(
    shard: number,
    message: unknown,
    signal: AbortSignal,
    refusal: unknown,
  ): Promise<T> {
    for (const subject of (await this.#rolls.fetch(shard)) ?? []) {
      try {
        return await call<T>(this.#connection, subject, message, signal)
      } catch (error) {
        if (!(error instanceof NoAnswer || hasCode(error, 'TABLE_TOO_LARGE'))) throw error
      }
    }
    throw refusal
  }

  async #liveReplica(shard: number): Promise<string | undefined> {
    const replicas = (await this.#rolls.fetch(shard)) ?? []
    return replicas[Math.floor(Math.random() * replicas.length)]
  }

  async #replicas(shard: number): Promise<string[]> {
    const subjects: string[] = []
    const options = {
      strategy: 'stall',
      stall: STRAGGLER_MILLISECONDS,
      maxWait: ROLL_CALL_MILLISECONDS,
    } as const
    try {
      for await (const answer of await this.#connection.requestMany(
        rollCallSubject(shard),
        '',
        options,
      )) {
        subjects.push(answer.string())
      }
    } catch {
      // No worker is up. Those that start later build the table by themselves.
    }
    return subjects
  }
}
