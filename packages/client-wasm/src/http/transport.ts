import { BlindKvError } from '@blindkv/shared'
import { bodyBytes } from '../body.ts'
import { sleep } from '../cancellation.ts'
import type { ConnectOptions } from '../options.ts'
import type { Platform } from '../platform.ts'
import { beginStage, type Caller, type WaitReason } from '../progress.ts'
import { Exchanger, type Message, type ServerResponse } from './exchange.ts'
import type { Link } from './link.ts'
import { parseServerUrl } from './server-url.ts'

const MAX_RETRIES = 5
const MAX_WAIT_MILLISECONDS = 60_000
const TICK_MILLISECONDS = 1000

/** The server gets one more span of patience for so many keys, or for so many bytes of queries. */
const KEYS_A_SPAN = 10
const QUERY_BYTES_A_SPAN = 2 * 2 ** 20

interface ServerRequest extends Omit<Message, 'workSpans'> {
  /** By default, those that a lookup of this size needs. */
  readonly workSpans?: number
  /** Relative to the server's URL. */
  readonly path: string
  readonly signal: AbortSignal
  /** The calls that wait for it, if they are more than the one whose signal it has. */
  readonly audience?: Iterable<Caller>
}

interface TransportParts extends Pick<Platform, 'upload'> {
  readonly link: Link
  /** The client's running calls. */
  readonly callers: Iterable<Caller>
}

export function tablePath(table: string): string {
  return `v1/tables/${encodeURIComponent(table)}`
}

function lookupSpans({ body }: ServerRequest, audience: Iterable<Caller>): number {
  const keyCounts = Array.from(audience, ({ keyCount }) => keyCount / KEYS_A_SPAN)
  return Math.max(body ? bodyBytes(body) / QUERY_BYTES_A_SPAN : 0, ...keyCounts)
}

async function countDown(
  milliseconds: number,
  reason: WaitReason,
  audience: Iterable<Caller>,
  signal: AbortSignal,
): Promise<void> {
  const end = performance.now() + milliseconds
  const stage = beginStage('wait', audience, { reason, remainingMilliseconds: milliseconds })
  for (let left = milliseconds; left > 0; left = end - performance.now()) {
    stage.advance(1 - left / milliseconds, { remainingMilliseconds: left })
    await sleep(Math.min(Math.ceil(left), TICK_MILLISECONDS), signal)
  }
  stage.finish({ remainingMilliseconds: 0 })
}

/** HTTP to one server, which may be hostile. */
export class Transport {
  readonly serverUrl: string
  readonly #exchanger: Exchanger
  readonly #parts: TransportParts

  constructor(url: string | URL, options: ConnectOptions, parts: TransportParts) {
    this.serverUrl = parseServerUrl(url)
    this.#exchanger = new Exchanger(options, parts)
    this.#parts = parts
  }

  /** Sends the same bytes again when a busy server says when to. */
  async send(request: ServerRequest): Promise<ServerResponse> {
    const { link, callers } = this.#parts
    const { path, signal } = request
    const url = this.serverUrl + path
    const audience = request.audience ?? [...callers].filter((each) => each.signal === signal)
    const workSpans = request.workSpans ?? lookupSpans(request, audience)
    let waited = 0
    for (let retries = 0; ; retries++) {
      const outcome = await link.watch(url, signal, (transfer) =>
        this.#exchanger.exchange(url, { ...request, workSpans }, transfer),
      )
      if (!('error' in outcome)) return outcome
      const { error, wait } = outcome
      if (wait === undefined) throw error
      const { code, message, status } = error
      waited += wait
      if (retries === MAX_RETRIES || waited > MAX_WAIT_MILLISECONDS) {
        const advice = `${message} (try again in ${Math.ceil(wait / 1000)} s)`
        throw new BlindKvError(code, advice, { status })
      }
      // Jitter keeps clients that were refused together from coming back together.
      const milliseconds = wait * (1 + Math.random() / 10)
      await countDown(milliseconds, status === 429 ? 'rate-limit' : 'busy', audience, signal)
    }
  }
}
