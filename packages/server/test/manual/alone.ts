import { execFile } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { natsServer } from '../../../../scripts/nats-server.ts'
import { ADMIN_TOKEN } from '../support/index.ts'

export const here = (path: string) => fileURLToPath(new URL(path, import.meta.url))
export const ROOT = here('../../../..')

/** With a network of its own, a script has the usual ports and reaches nothing. Its servers end with it. */
export function runAlone(script: string, cwd: string) {
  const alone = ['--map-root-user', '--net', '--mount', '--pid', '--fork', '--kill-child']
  const env = {
    ...process.env,
    ROOT,
    NATS_SERVER: natsServer(),
    BLINDKV_ADMIN_TOKEN: ADMIN_TOKEN,
    JWT_SECRET: 'a secret for tests',
  }
  const command = ['bash', '-ec', `. "$0"\n${script}`, here('shell.sh')]
  return promisify(execFile)('unshare', [...alone, ...command], { cwd, env })
}
