// The tests run NATS as docs/cluster.md sets it up. Debian's is 2.9, which cannot sync each write.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { fail, ROOT, run, succeeds } from './run.js'

const VERSION = 'v2.15.4'
const FOLDER = join(ROOT, 'node_modules', '.cache', `nats-server-${VERSION}`)

export const natsServer = (): string => process.env.NATS_SERVER ?? join(FOLDER, 'nats-server')

export function installNatsServer(): void {
  if (existsSync(natsServer())) return
  if (!succeeds('go', ['version'])) {
    fail('The tests need NATS 2.10 or later. Install Go, or set NATS_SERVER to its path.')
  }
  const env = { ...process.env, GOBIN: FOLDER }
  run('go', ['install', `github.com/nats-io/nats-server/v2@${VERSION}`], { env })
}
