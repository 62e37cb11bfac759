import { randomInt } from 'node:crypto'
import { Agent, type IncomingMessage, request } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { type Client, connect, type LookupOptions } from '@blindkv/client-wasm'
import type { Server } from './blindkv.ts'
import { median } from './context.ts'
import { checkValue, keyOf, nameOf, type Shape } from './tables.ts'

const agent = new Agent({ keepAlive: true, timeout: 4000 })
const open = new Set<Client>()

export interface Exchange {
  /** From the first byte sent to the last byte received. */
  readonly milliseconds: number
  readonly sentBytes: number
  readonly receivedBytes: number
  readonly response: Response
}

/** Plain `node:http`, since `fetch` would add a millisecond or two of its own. */
export async function exchange(url: string, init: RequestInit = {}): Promise<Exchange> {
  const sent = Buffer.from(await new Response(init.body).arrayBuffer())
  const headers = Object.fromEntries(new Headers(init.headers))
  const start = performance.now()
  const incoming = await new Promise<IncomingMessage>((resolve, reject) => {
    request(url, { method: init.method, headers, agent }, resolve).on('error', reject).end(sent)
  })
  const received = await buffer(incoming)
  return {
    milliseconds: performance.now() - start,
    sentBytes: sent.length,
    receivedBytes: received.length,
    response: new Response(new Uint8Array(received), {
      status: incoming.statusCode,
      headers: incoming.headers as Record<string, string>,
    }),
  }
}

/** The real SDK with its requests timed. It moves between servers, to make its keys only once. */
export class Meter {
  server: Server
  readonly client: Promise<Client>
  /** Runs before each lookup is sent, outside its time. */
  gate: () => Promise<unknown> = async () => {}
  /** Sees each lookup's exchange, and may throw to end the call. */
  onLookup: (exchange: Exchange) => void = () => {}
  keyUploadBytes = 0
  dictionaryBytes = 0
  /** The extra round trip of each known-keys lookup. */
  readonly evaluationMilliseconds: number[] = []

  constructor(server: Server) {
    this.server = server
    this.client = connect(server.url, {
      keyStore: 'memory',
      fetch: (url, init) => this.#send(new URL(url), init),
    }).then((client) => {
      open.add(client)
      return client
    })
  }

  /** Looks a row up, and throws if the answer is wrong. Rows past the table's end are absent. */
  async check(
    shape: Shape,
    index: number,
    options?: LookupOptions,
    oldest?: number,
  ): Promise<void> {
    const table = (await this.client).table(nameOf(shape))
    checkValue(shape, index, await table.getText(keyOf(index), options), oldest)
  }

  /** Checks a random row. One in eight is absent. */
  checkAny(shape: Shape): Promise<void> {
    return this.check(shape, randomInt(8) === 0 ? shape.rows : randomInt(shape.rows))
  }

  /** The median of several lookups, one at a time, after one to warm up. */
  async time(runs: number, lookup: () => Promise<unknown>): Promise<Exchange> {
    await lookup()
    const exchanges: Exchange[] = []
    this.onLookup = (exchange) => exchanges.push(exchange)
    // The SDK prepares its next query once this one leaves, on a core that the server needs.
    this.gate = () => sleep(this.keyUploadBytes > 2 ** 22 ? 300 : 20)
    for (let run = 0; run < runs; run++) await lookup()
    this.gate = async () => {}
    this.onLookup = () => {}
    return { ...exchanges[0], milliseconds: median(exchanges.map((each) => each.milliseconds)) }
  }

  timeLookups(server: Server, shape: Shape, runs: number): Promise<Exchange> {
    this.server = server
    return this.time(runs, () => this.checkAny(shape))
  }

  async close(): Promise<void> {
    open.delete(await this.client)
    await (await this.client).close()
  }

  async #send({ pathname: path, search }: URL, init: RequestInit): Promise<Response> {
    const isLookup = path.endsWith('/lookup')
    if (isLookup) await this.gate()
    const result = await exchange(this.server.url + path + search, init)
    if (path.startsWith('/v1/keys/')) this.keyUploadBytes = result.sentBytes
    if (path.includes('/dictionary/')) this.dictionaryBytes = result.receivedBytes
    if (path.endsWith('/evaluate')) this.evaluationMilliseconds.push(result.milliseconds)
    if (isLookup) this.onLookup(result)
    return result.response
  }
}

export async function closeClients(): Promise<void> {
  await Promise.all([...open].map((client) => client.close()))
  open.clear()
}
