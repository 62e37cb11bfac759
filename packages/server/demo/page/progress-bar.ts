import type { LookupProgress, Stage } from '@blindkv/client-wasm'
import { find, fromTemplate } from './dom.ts'
import { formatBytes } from './format.ts'

interface Step {
  readonly label: string
  readonly note: string
  /** The part of the bar that the step fills on a first lookup. */
  readonly span: readonly [from: number, to: number]
}

const ONCE = 'Only the first lookup does this.'
/** SEAL reports nothing for the seconds in which it sets up, so the bar glides through them. */
const OPENING: Step = { label: 'Preparing your keys', note: 'Once a visit.', span: [0.4, 0.4] }
const GLIDE_DURATION = '5s'

const STEPS: Readonly<Record<Exclude<Stage, 'manifest' | 'wait'>, Step>> = {
  load: { label: 'Loading the cryptography', note: ONCE, span: [0, 0.2] },
  keygen: { label: 'Making evaluation keys', note: ONCE, span: [0.4, 0.5] },
  upload: { label: 'Uploading evaluation keys', note: 'They cannot decrypt.', span: [0.5, 0.85] },
  dictionary: {
    label: 'Downloading the word list',
    note: 'Everyone gets the same.',
    span: [0.7, 0.85],
  },
  encrypt: { label: 'Encrypting the query', note: 'Afresh each time.', span: [0.85, 0.87] },
  request: { label: 'Waiting for the server', note: 'It reads every row.', span: [0.87, 0.98] },
  decrypt: { label: 'Decrypting the reply', note: 'Only this browser can.', span: [0.98, 1] },
}

/** Once the code has loaded, what is left is SEAL's set-up: for stored keys or for new ones. */
function isOpening({ stage, fraction }: LookupProgress, previous: Step | undefined): boolean {
  if (stage === 'load') return fraction === 1 || previous === OPENING
  return stage === 'keygen' && fraction === 0
}

function describeWait({ reason, remainingMilliseconds = 0 }: LookupProgress): [string, string] {
  if (reason === 'other-tab') return ['Waiting for another tab', 'It is uploading the keys.']
  const cause = reason === 'busy' ? 'The server is busy' : 'Too many lookups for now'
  return [cause, `Asking again in ${Math.ceil(remainingMilliseconds / 1000)} s.`]
}

export class ProgressBar {
  readonly root = fromTemplate('progress')
  /** Where this lookup's earliest step starts, so that a later lookup uses the whole bar too. */
  #origin = 1
  #step?: Step

  constructor() {
    this.#describeStep()
  }

  show(progress: LookupProgress): void {
    const { stage, fraction, sentBytes } = progress
    // It is small, and is fetched beside `load`.
    if (stage === 'manifest') return
    if (stage === 'wait') {
      if (fraction < 1) this.#describe(...describeWait(progress))
      else this.#describeStep()
      return
    }
    const step = isOpening(progress, this.#step) ? OPENING : STEPS[stage]
    this.#step = step
    const [from, to] = step.span
    this.#origin = Math.min(this.#origin, step === OPENING ? 0 : from)
    const share = (from + (to - from) * fraction - this.#origin) / (1 - this.#origin)

    const uploaded = stage === 'upload' && sentBytes > 0 ? `${formatBytes(sentBytes)} sent. ` : ''
    this.#describeStep(uploaded)
    const { style } = find(this.root, '.fill')
    style.transitionDuration = step === OPENING ? GLIDE_DURATION : ''
    style.transform = `scaleX(${share})`
    find(this.root, '.track').ariaValueNow = String(Math.round(100 * share))
  }

  #describeStep(prefix = ''): void {
    this.#describe(this.#step?.label ?? 'Starting', prefix + (this.#step?.note ?? ''))
  }

  #describe(label: string, note: string): void {
    find(this.root, '.step').textContent = `${label}…`
    find(this.root, '.note').textContent = note
    find(this.root, '.track').ariaValueText = label
  }
}
