import { BlindKvError, type ErrorCode } from '@blindkv/shared'

const MOST_PROBLEMS = 20

/** Gathers a file's faults, so that one run reports several. */
export class Problems {
  readonly #messages: string[] = []
  #code: ErrorCode = 'BAD_ROWS'

  /** Throws once there are so many that reading on is pointless. */
  add(line: number, message: string, code: ErrorCode = 'BAD_ROWS'): void {
    if (this.#messages.length === 0) this.#code = code
    this.#messages.push(`line ${line}: ${message}`)
    if (this.#messages.length === MOST_PROBLEMS) throw this.#error('stopped after these rows')
  }

  /** Waits for a reader, and throws if it or any row failed. */
  async check(reading: Promise<void>): Promise<void> {
    try {
      await reading
    } catch (error) {
      const ended = error instanceof BlindKvError && error.code === 'BAD_ROWS'
      if (!ended || this.#messages.length === MOST_PROBLEMS) throw error
      this.#messages.push(error.message)
    }
    if (this.#messages.length > 0) throw this.#error('the file was refused')
  }

  #error(summary: string): BlindKvError {
    const list = this.#messages.map((message) => `\n  ${message}`).join('')
    return new BlindKvError(this.#code, `${summary}, and nothing was changed:${list}`)
  }
}
