import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'

/** Linux counts CPU time in /proc in ticks of this length. */
const TICK_MILLISECONDS = 10
const running = new Set<Program>()

/** A child process, with what Linux knows of its use of the machine. */
export class Program {
  readonly child: ChildProcessWithoutNullStreams
  readonly #closed: Promise<unknown>
  output = ''

  constructor(command: string, args: string[], environment: NodeJS.ProcessEnv = {}) {
    this.child = spawn(command, args, { env: { ...process.env, ...environment } })
    for (const stream of [this.child.stdout, this.child.stderr]) {
      stream.on('data', (text) => {
        this.output += text
      })
    }
    running.add(this)
    this.#closed = once(this.child, 'close')
      .catch((error: Error) => {
        this.output += error.message
      })
      .finally(() => running.delete(this))
  }

  async printed(pattern: RegExp): Promise<string> {
    for (;;) {
      const match = pattern.exec(this.output)
      if (match) return match[0]
      if (!running.has(this)) throw this.#failure()
      await sleep(5)
    }
  }

  async succeeded(): Promise<string> {
    await this.#closed
    if (this.child.exitCode !== 0) throw this.#failure()
    return this.output
  }

  cpuMilliseconds(): number {
    const fields = this.#status('stat').split(') ')[1].split(' ')
    return (Number(fields[11]) + Number(fields[12])) * TICK_MILLISECONDS
  }

  /** Resident memory, mapped files aside. */
  memoryBytes(): number {
    return 1024 * Number(/RssAnon:\s*(\d+)/.exec(this.#status('status'))?.[1])
  }

  async stop(): Promise<void> {
    this.child.kill('SIGKILL')
    await this.#closed
  }

  #status(file: string): string {
    return readFileSync(`/proc/${this.child.pid}/${file}`, 'utf8')
  }

  #failure(): Error {
    return new Error(`${this.child.spawnargs.join(' ')} ended:\n${this.output.slice(-2000)}`)
  }
}

export async function stopPrograms(): Promise<void> {
  await Promise.all([...running].map((program) => program.stop()))
}
