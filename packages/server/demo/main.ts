// What `npm start` runs. PORT chooses the port.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createServer } from '@blindkv/server'
import { drainOnSignal } from '../src/cli/drain.ts'
import { addDemo } from './app.ts'

const HOST = '127.0.0.1'
/** Next to the port of `blindkv serve`, so that both can run. */
const DEFAULT_PORT = '8788'

const port = process.env.PORT || DEFAULT_PORT
if (!/^\d+$/.test(port) || Number(port) > 65_535) {
  console.error(`PORT must be a whole number from 0 to 65535, not "${port}"`)
  process.exit(2)
}

const data = mkdtempSync(join(tmpdir(), 'blindkv-demo-'))
process.on('exit', () => rmSync(data, { recursive: true, force: true }))

const app = await createServer({ data, logger: { level: 'warn', stream: process.stderr } })
drainOnSignal(app.log, () => app.close())
await addDemo(app)

const url = await app
  .listen({ host: HOST, port: Number(port) })
  .catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'EADDRINUSE') throw error
    console.error(`Port ${port} is in use, so the demo takes a free one.`)
    return app.listen({ host: HOST, port: 0 })
  })
console.log(`\nThe blindkv demo is at ${url}\nPress Ctrl+C to stop it.`)
