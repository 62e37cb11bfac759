import { Counter, exponentialBuckets, Gauge, Histogram, Registry } from 'prom-client'
import type { Service, TableFigures } from '../tables/service.ts'
import type { Traffic } from './traffic/traffic.ts'

type Readings = Iterable<readonly [label: string, value: number | undefined]>

/** Counts, sizes and times. None depends on what a query holds, or on who sent it. */
export class Metrics {
  readonly registry = new Registry()
  readonly responses = this.#counter('responses', 'Responses sent', ['route', 'status'])
  readonly keyUploads = this.#counter('key_uploads', 'Evaluation keys registered', ['preset'])
  readonly writes = this.#counter('writes', 'Batches written over HTTP', ['table'])
  readonly #queries = this.#counter('queries', 'Keys looked up', ['table'])
  readonly #lookupSeconds = new Histogram({
    name: 'blindkv_lookup_seconds',
    help: 'Time from the last byte of a lookup to its reply, the queue included',
    labelNames: ['table'],
    buckets: exponentialBuckets(0.002, 2, 15),
    registers: [this.registry],
  })

  constructor(service: Service, traffic: Traffic) {
    this.#gauge('queue_requests', 'Lookups that wait', 'lane', () =>
      [...service.scheduler.lanes].map(([name, lane]) => [name, lane.waiting]),
    )
    this.#gauge('in_flight_bytes', 'Bytes held for requests', 'kind', () =>
      [...traffic.memories].map(([kind, { used }]) => [kind, used]),
    )
    this.#gauge('memory_bytes', 'Memory of tables and evaluation keys', 'use', () =>
      Object.entries(service.memoryUse()),
    )
    // The other metrics matter most when a cluster's tables cannot be reached.
    const figures = (): Promise<TableFigures[]> => service.figures().catch(() => [])
    this.#gauge('table_rows', 'Rows stored', 'table', async () =>
      (await figures()).map(({ name, rows }) => [name, rows]),
    )
    this.#gauge('table_changed_timestamp_seconds', 'Last write or import', 'table', async () =>
      (await figures()).map(({ name, changedAt }) => [name, changedAt && changedAt / 1000]),
    )
  }

  countLookup(table: string, queries: number, milliseconds: number): void {
    this.#queries.inc({ table }, queries)
    this.#lookupSeconds.observe({ table }, milliseconds / 1000)
  }

  #counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({
      name: `blindkv_${name}_total`,
      help,
      labelNames,
      registers: [this.registry],
    })
  }

  #gauge(
    name: string,
    help: string,
    label: string,
    read: () => Readings | Promise<Readings>,
  ): void {
    new Gauge({
      name: `blindkv_${name}`,
      help,
      labelNames: [label],
      registers: [this.registry],
      async collect() {
        const readings = await read()
        this.reset()
        for (const [key, value] of readings) {
          if (value !== undefined) this.set({ [label]: key }, value)
        }
      },
    })
  }
}
