import type { IncomingMessage } from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'
import { sum } from '@blindkv/shared'
import type { FastifyInstance, FastifyReply } from 'fastify'
import { shuttingDown } from '../../errors.ts'
import { memoryShares } from '../../memory-shares.ts'
import { Allowance } from './allowance.ts'
import { Pace, type PaceRules, Watchdog } from './pace.ts'
import { Transfer } from './transfer.ts'

/** An import holds a thread, and an export an old version of its table. */
const TABLES_IN_FLIGHT = 8
const POLL_MILLISECONDS = 250

/** Bounds what unfinished requests hold, and for how long. */
export class Traffic {
  /** By kind of request. */
  readonly memories = new Map<string, Allowance>()
  readonly #shares = memoryShares()
  readonly #slots = {
    import: new Allowance(TABLES_IN_FLIGHT),
    export: new Allowance(TABLES_IN_FLIGHT),
  }
  readonly #transfers = new WeakMap<FastifyReply, Transfer>()
  readonly #imports = new Set<FastifyReply>()
  readonly #watchdog = new Watchdog()
  readonly #pace: PaceRules
  /** A whole table comes from a program, or goes to one, which may be slower than any link. */
  readonly #tablePace: PaceRules

  constructor(idleSeconds: number) {
    this.#pace = { patienceMilliseconds: 1000 * idleSeconds, bytesPerSecond: 8192 }
    this.#tablePace = { patienceMilliseconds: 2000 * idleSeconds, bytesPerSecond: 1024 }
  }

  /** Covers the routes of this scope. It asks nothing of the server, which may be a host app's. */
  watch(app: FastifyInstance): void {
    app.addHook('onSend', (_request, reply, payload, done) => {
      this.of(reply).beginResponse(payload)
      done()
    })
    app.addHook('onResponse', (request, _reply, done) => {
      this.watchRemainder(request.raw)
      done()
    })
    app.addHook('preClose', async () => {
      this.#watchdog.beginClosing()
      // An import may go on for hours. One that has arrived whole is a write like any other.
      for (const reply of this.#imports) {
        if (!reply.request.raw.complete) this.of(reply).body.fail(shuttingDown())
      }
    })
    app.addHook('onClose', async () => this.#watchdog.stop())
  }

  memory(kind: string): Allowance {
    const { requests, requestsOfAKind } = this.#shares
    const takenElsewhere = (): number => {
      const others = sum([...this.memories.values()].map(({ used }) => used)) - allowance.used
      return Math.max(0, others - (requests - requestsOfAKind))
    }
    const allowance: Allowance =
      this.memories.get(kind) ?? new Allowance(requestsOfAKind, takenElsewhere)
    this.memories.set(kind, allowance)
    return allowance
  }

  of(reply: FastifyReply, pace = this.#pace): Transfer {
    const transfer = this.#transfers.get(reply) ?? new Transfer(reply, this.#watchdog, pace)
    this.#transfers.set(reply, transfer)
    return transfer
  }

  /** The transfer of a whole table, once it has a slot. */
  async ofTable(reply: FastifyReply, direction: 'import' | 'export'): Promise<Transfer> {
    const transfer = this.of(reply, this.#tablePace)
    while (true) {
      if (this.#watchdog.closing) throw shuttingDown()
      if (transfer.take(this.#slots[direction], 1)) break
      await sleep(POLL_MILLISECONDS)
    }
    if (direction === 'import') {
      this.#imports.add(reply)
      reply.raw.once('close', () => this.#imports.delete(reply))
    }
    return transfer
  }

  /** Node reads and drops what is left of a body after its response, for as long as that takes. */
  async watchRemainder(request: IncomingMessage): Promise<void> {
    // An injected request has no such flag, and no connection.
    if (request.complete !== false) return
    const { socket } = request
    const pace = new Pace(this.#watchdog, this.#pace)
    while (!request.complete && !socket.destroyed) {
      const before = socket.bytesRead
      pace.wait(() => socket.destroy())
      await sleep(POLL_MILLISECONDS, undefined, { ref: false })
      pace.moved(socket.bytesRead - before)
    }
  }
}
