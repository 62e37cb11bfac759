import { type Manifest, manifestId, parseManifest } from '@blindkv/shared'
import { parseJson } from './http/response.ts'
import { type Transport, tablePath } from './http/transport.ts'
import { beginStage, type Caller } from './progress.ts'
import { SharedWork } from './shared-work.ts'

const MAX_MANIFEST_BYTES = 64 * 1024

export interface NamedManifest {
  readonly id: string
  readonly manifest: Manifest
}

/** One table's manifest, kept until the server calls it stale. */
export class ManifestCache {
  readonly #transport: Transport
  readonly #fetching = new SharedWork<NamedManifest>()
  #current?: NamedManifest

  constructor(transport: Transport) {
    this.#transport = transport
  }

  async get(caller: Caller): Promise<NamedManifest> {
    return this.#current ?? this.#fetching.join(caller, (signal) => this.#fetch(caller, signal))
  }

  discard(stale: NamedManifest): void {
    if (this.#current === stale) this.#current = undefined
  }

  async #fetch({ table }: Caller, signal: AbortSignal): Promise<NamedManifest> {
    const stage = beginStage('manifest', this.#fetching.audience)
    const path = tablePath(table)
    const { body } = await this.#transport.send({ path, maxBytes: MAX_MANIFEST_BYTES, signal })
    const manifest = parseManifest(parseJson(body))
    stage.finish({ receivedBytes: body.length })
    this.#current = { id: manifestId(manifest), manifest }
    return this.#current
  }
}
