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
const LOADING: Step = { label: 'Loading the cryptography', note: ONCE, span: [0, 0.05] }
/** SEAL reports nothing for the seconds in which it sets up, so the bar glides through them. */
const OPENING: Step = { label: 'Preparing your keys', note: 'Once a visit.', span: [0.55, 0.55] }
const GLIDE_DURATION = '5s'

const STEPS: Readonly<Record<Stage, Step>> = {
  load: LOADING,
  manifest: LOADING,
  keygen: { label: 'Making evaluation keys', note: ONCE, span: [0.55, 0.75] },
  upload: { label: 'Uploading evaluation keys', note: 'They cannot decrypt.', span: [0.75, 0.85] },
  encrypt: { label: 'Encrypting the query', note: 'Afresh each time.', span: [0.85, 0.87] },
  request: { label: 'Waiting for the server', note: 'It reads every row.', span: [0.87, 0.98] },
  decrypt: { label: 'Decrypting the reply', note: 'Only this browser can.', span: [0.98, 1] },
}

/** Once anything has loaded, what is left is SEAL's set-up: for stored keys or for new ones. */
function stepOf({ stage, fraction }: LookupProgress, previous: Step | undefined): Step {
  const step = STEPS[stage]
  if (step === LOADING) return fraction === 1 || previous === OPENING ? OPENING : LOADING
  return stage === 'keygen' && fraction === 0 ? OPENING : step
}

export class ProgressBar {
  readonly root = fromTemplate('progress')
  /** Where this lookup's earliest step starts, so that a later lookup uses the whole bar too. */
  #origin = 1
  #step?: Step

  constructor() {
    this.#describe('Starting', '')
  }

  show(progress: LookupProgress): void {
    const { stage, fraction, sentBytes } = progress
    const step = stepOf(progress, this.#step)
    this.#step = step
    const [from, to] = step.span
    this.#origin = Math.min(this.#origin, step === OPENING ? 0 : from)
    const share = (from + (to - from) * fraction - this.#origin) / (1 - this.#origin)

    const uploaded = stage === 'upload' && sentBytes > 0 ? `${formatBytes(sentBytes)} sent. ` : ''
    this.#describe(step.label, uploaded + step.note)
    const { style } = find(this.root, '.fill')
    style.transitionDuration = step === OPENING ? GLIDE_DURATION : ''
    style.transform = `scaleX(${share})`
    find(this.root, '.track').ariaValueNow = String(Math.round(100 * share))
  }

  #describe(label: string, note: string): void {
    find(this.root, '.step').textContent = `${label}…`
    find(this.root, '.note').textContent = note
    find(this.root, '.track').ariaValueText = label
  }
}
