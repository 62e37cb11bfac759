import {
  BlindKvError,
  type LookupOptions,
  type LookupProgress,
  type Stage,
} from '@blindkv/client-wasm'
import { element } from './dom.ts'
import { formatBytes } from './format.ts'

const MOST_LINES = 5

/** The stages that are requests. */
const SUBJECTS: Partial<Record<Stage, string>> = {
  manifest: 'Layout of',
  dictionary: 'Word list of',
  upload: 'Evaluation keys',
  request: 'Query to',
}

function traffic({ stage, fraction, sentBytes, receivedBytes }: LookupProgress): string {
  const [sent, received] = [`${formatBytes(sentBytes)} in`, `${formatBytes(receivedBytes)} out`]
  if (stage === 'upload') return sentBytes > 0 ? sent : ''
  if (fraction < 1) return ''
  return stage === 'request' ? `${sent}, ${received}` : received
}

function endingOf(error: unknown): string {
  if (!(error instanceof BlindKvError)) return 'no reply'
  if (error.code === 'ABORTED') return 'cancelled'
  return error.status === undefined ? 'no whole reply' : `refused (${error.status})`
}

/** One request. */
class Line {
  readonly root: HTMLElement
  /** The request's first event. */
  readonly opening: LookupProgress
  readonly #result = element('span', 'result')
  #traffic = ''

  constructor(opening: LookupProgress) {
    const { stage, table } = opening
    const name = stage === 'upload' ? [] : [' ', element('code', '', table)]
    this.root = element('li', '', element('span', '', `${SUBJECTS[stage]}`, ...name), this.#result)
    this.opening = opening
    this.show(opening)
  }

  show(progress: LookupProgress): void {
    this.#traffic = traffic(progress)
    this.#result.textContent = progress.fraction < 1 ? `${this.#traffic}…` : this.#traffic
  }

  cutShort(ending: string): void {
    this.#result.textContent = this.#traffic ? `${this.#traffic}, ${ending}` : ending
    this.#result.classList.add('cut')
  }
}

/** Every request of a section, the newest first, whether it was answered, refused or cancelled. */
export class RequestLog {
  readonly #list: HTMLOListElement
  #count = 0

  constructor(list: HTMLOListElement) {
    this.#list = list
  }

  /** Makes a call of the SDK's, and lists its requests, which come one after another. */
  async follow<Result>(
    call: (options: LookupOptions) => Promise<Result>,
    { signal, onProgress }: Required<Pick<LookupOptions, 'signal' | 'onProgress'>>,
  ): Promise<Result> {
    let open: Line | undefined
    let postponed: Line | undefined
    const record = (progress: LookupProgress): void => {
      const { stage, fraction, reason } = progress
      onProgress(progress)
      if (stage === 'wait' && reason !== 'other-tab') {
        open?.cutShort(reason === 'busy' ? 'refused (busy)' : 'refused (too many)')
        postponed = open ?? postponed
        // When the wait ends, the SDK sends the same request again.
        open = fraction === 1 && postponed ? this.#add(postponed.opening) : undefined
      }
      if (!SUBJECTS[stage]) return
      if (fraction === 0 || open?.opening.stage !== stage) {
        // Short of a failure, a query ends early only if the server wants a new layout or new keys.
        open?.cutShort(open.opening.stage === 'request' ? 'refused' : 'cancelled')
        open = this.#add(progress)
      } else open.show(progress)
      if (fraction === 1) open = undefined
    }
    try {
      return await call({ signal, onProgress: record })
    } catch (error) {
      open?.cutShort(endingOf(error))
      throw error
    }
  }

  #add(progress: LookupProgress): Line {
    const line = new Line(progress)
    this.#list.start = ++this.#count
    this.#list.prepend(line.root)
    this.#list.children[MOST_LINES]?.remove()
    return line
  }
}
