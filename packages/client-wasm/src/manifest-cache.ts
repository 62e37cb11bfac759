import {
  BlindKvError,
  type Layout,
  type Manifest,
  manifestIds,
  parseManifest,
} from '@blindkv/shared'
import { parseJson } from './http/response.ts'
import { type Transport, tablePath } from './http/transport.ts'
import { beginStage, type Caller } from './progress.ts'
import { SharedWork } from './shared-work.ts'

const MAX_MANIFEST_BYTES = 64 * 1024

export interface NamedManifest {
  readonly manifest: Manifest
  /** What a query for this part names. */
  idFor(part: string): string
  /** Counts from 1, in the order in which the fetches began. */
  readonly fetchNumber: number
}

export function layoutOf({ kind, parts }: Manifest, part: string): Layout {
  if (Object.hasOwn(parts, part)) return parts[part]
  const problem = `this table of ${kind.name} has no part "${part}"`
  throw new BlindKvError('WRONG_KIND', `${problem}, only ${Object.keys(parts).join(', ')}`)
}

/** One table's manifest, kept until the server calls it stale. */
export class ManifestCache {
  readonly #transport: Transport
  /** Calls share a fetch only if they need the same hold. */
  readonly #fetchingByHold: SharedWork<NamedManifest>[] = []
  #fetches = 0
  #current?: NamedManifest

  constructor(transport: Transport) {
    this.#transport = transport
  }

  /** How many fetches have begun. */
  get fetches(): number {
    return this.#fetches
  }

  /** With `holdSeconds`, a new manifest, whose epoch the server keeps for that long. */
  async get(caller: Caller, holdSeconds: number): Promise<NamedManifest> {
    if (this.#current && holdSeconds === 0) return this.#current
    this.#fetchingByHold[holdSeconds] ??= new SharedWork()
    const fetching = this.#fetchingByHold[holdSeconds]
    return fetching.join(caller, (signal) =>
      this.#fetch(caller.table, holdSeconds, fetching.audience, signal),
    )
  }

  discard(stale: NamedManifest): void {
    if (this.#current === stale) this.#current = undefined
  }

  async #fetch(
    table: string,
    holdSeconds: number,
    audience: Set<Caller>,
    signal: AbortSignal,
  ): Promise<NamedManifest> {
    const fetchNumber = ++this.#fetches
    const stage = beginStage('manifest', audience)
    const { body } = await this.#transport.send({
      path: tablePath(table) + (holdSeconds > 0 ? `?hold=${holdSeconds}` : ''),
      maxBytes: MAX_MANIFEST_BYTES,
      // A hold waits for the epochs that are being built.
      workSpans: holdSeconds > 0 ? 1 : 0,
      signal,
      audience,
    })
    const manifest = parseManifest(parseJson(body))
    stage.finish({ receivedBytes: body.length })
    this.#current = { manifest, idFor: manifestIds(manifest), fetchNumber }
    return this.#current
  }
}
