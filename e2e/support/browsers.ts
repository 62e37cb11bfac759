// Debian's Firefox and WebKit, which Playwright cannot drive: it needs builds of its own.
import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { inScratchFolder } from './shell.ts'

/** Shows `url` in a new profile while `use` runs. */
type Visit = (url: string, use: () => Promise<unknown>) => Promise<void>

/** Runs a program and its children, with `home` as their home, and fails if it ends early. */
async function whileRunning(
  [file, ...args]: string[],
  home: string,
  extra: Record<string, string>,
  use: (child: ChildProcess) => Promise<unknown>,
) {
  const env = { PATH: process.env.PATH, HOME: home, ...extra }
  const child = spawn(file, args, { env, detached: true })
  await once(child, 'spawn')
  let output = ''
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text))
  const exited = once(child, 'exit')
  try {
    await Promise.race([use(child), exited.then(() => Promise.reject(`${file} ended:\n${output}`))])
  } finally {
    if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, 'SIGKILL')
    await exited
  }
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address()
  await once(server.close(), 'close')
  return port
}

export const inFirefox: Visit = (url, use) =>
  inScratchFolder((home) => {
    const { hostname, port } = new URL(url)
    const preferences = {
      // What Firefox would ask of its makers goes to the test's own site, and ends there.
      'network.proxy.type': 1,
      'network.proxy.http': hostname,
      'network.proxy.http_port': Number(port),
      'network.proxy.ssl': hostname,
      'network.proxy.ssl_port': Number(port),
      'network.proxy.failover_direct': false,
      'network.proxy.allow_bypass': false,
      'network.dns.disabled': true,
      'network.trr.mode': 5,
      'network.captive-portal-service.enabled': false,
      'network.connectivity-service.enabled': false,
    }
    const lines = Object.entries(preferences).map(
      ([name, value]) => `user_pref("${name}", ${JSON.stringify(value)});\n`,
    )
    writeFileSync(join(home, 'user.js'), lines.join(''))
    return whileRunning(['firefox-esr', '--headless', '--profile', home, url], home, {}, use)
  })

export const inWebKit: Visit = (url, use) =>
  inScratchFolder((home) =>
    whileRunning(['Xvfb', '-displayfd', '1', '-nolisten', 'tcp'], home, {}, async ({ stdout }) => {
      const DISPLAY = `:${String(await once(stdout, 'data')).trim()}`
      const port = await freePort()
      const command = async (path: string, body: object) => {
        const init = { method: 'POST', body: JSON.stringify(body) }
        const response = await fetch(`http://127.0.0.1:${port}${path}`, init)
        const { value } = await response.json()
        if (!response.ok) throw new Error(`WebKitWebDriver: ${value.message}`)
        return value
      }
      const driver = ['WebKitWebDriver', '--host=127.0.0.1', `--port=${port}`]
      await whileRunning(driver, home, { DISPLAY }, async () => {
        await expect(() => fetch(`http://127.0.0.1:${port}/status`)).toPass({ timeout: 30_000 })
        const { sessionId } = await command('/session', { capabilities: {} })
        await command(`/session/${sessionId}/url`, { url })
        await use()
      })
    }),
  )
