import type { CallMessage, Thread, ThreadEvents } from '../platform.ts'

const FORGET: CallMessage = { id: -1, name: 'forgetKeys', args: [], reportsProgress: false }

/** Does the worker's job where no worker can be started, as in a service worker. */
export function borrowThisThread({ onMessage }: ThreadEvents): Thread {
  // A service worker cannot import at run time. The build inlines this, to run on first use.
  const operations = import('./operations.ts')
  let hasEnded = false
  return {
    // In a task of its own, so that a request which is due leaves before the work begins.
    post: (call) =>
      setTimeout(async () => {
        const { answer } = await operations
        if (!hasEnded) await answer(call, onMessage)
      }),

    async terminate() {
      hasEnded = true
      await (await operations).answer(FORGET, onMessage)
    },
  }
}
