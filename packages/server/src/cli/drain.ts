import closeWithGrace from 'close-with-grace'
import type { FastifyBaseLogger } from 'fastify'

const DRAIN_MILLISECONDS = 30_000

/** On SIGTERM or SIGINT, finishes the work under way and exits. A second signal exits at once. */
export function drainOnSignal(log: FastifyBaseLogger, close: () => Promise<unknown>): void {
  closeWithGrace(
    { delay: DRAIN_MILLISECONDS, logger: log, skip: ['SIGUSR2'] },
    async ({ err, signal }) => {
      if (err) log.error({ err }, 'stopping after a fault')
      else log.info({ signal }, 'draining')
      await close()
    },
  )
}
