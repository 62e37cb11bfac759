import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createServer } from '@blindkv/server'
import { afterAll, beforeAll, onTestFinished } from 'vitest'
import { type ConnectOptions, connect } from '../../src/node.ts'

type Kind = 'manifest' | 'keys' | 'lookup'
type Tamper = (pass: () => Promise<Response>, init: RequestInit) => Response | Promise<Response>

export const rowsOf = (rows: Record<string, string | Uint8Array>) =>
  Object.entries(rows).map(([key, value]) => ({ key, value }))

export const FRUIT = { apple: 'red', banana: 'yellow' }

/** A real server for one test file, with the table `fruit`. */
export function useServer() {
  const data = mkdtempSync(join(tmpdir(), 'blindkv-sdk-'))
  const server = {} as { url: string; app: Awaited<ReturnType<typeof createServer>> }
  beforeAll(async () => {
    server.app = await createServer({ data, threads: 1, rateLimit: 0, logger: false })
    server.url = await server.app.listen({ host: '127.0.0.1', port: 0 })
    await server.app.blindkv.table('fruit').replace(rowsOf(FRUIT))
  })
  afterAll(async () => {
    await server.app.close()
    rmSync(data, { recursive: true })
  })
  return server
}

/** A client whose traffic is recorded, and can be tampered with on its way. */
export async function watchedClient(url: string, options: ConnectOptions = {}) {
  const requests: { kind: Kind; url: string; body: Uint8Array; init: RequestInit }[] = []
  const tampers: Record<Kind, Tamper[]> = { manifest: [], keys: [], lookup: [] }
  const client = await connect(url, {
    ...options,
    fetch: async (target, init) => {
      const kind = !init.body ? 'manifest' : target.includes('/lookup') ? 'lookup' : 'keys'
      requests.push({
        kind,
        url: target,
        body: (init.body as Uint8Array) ?? new Uint8Array(),
        init,
      })
      const pass = () => fetch(target, init)
      return tampers[kind].shift()?.(pass, init) ?? pass()
    },
  })
  onTestFinished(() => client.close())
  return {
    client,
    fruit: client.table('fruit'),
    requests,
    /** The kinds of the requests made since this was last called. */
    traffic: () => requests.splice(0).map(({ kind }) => kind),
    /** Puts `tamper` in the way of the next requests of a kind. */
    tamper: (kind: Kind, tamper: Tamper, times = 1) => {
      tampers[kind].push(...Array(times).fill(tamper))
    },
  }
}

export const refusal = (status: number, code: string, headers = {}) =>
  Response.json({ code, message: code }, { status, headers })

export const hang = () => new Promise<Response>(() => {})

export const coded = (code: string) => ({ name: 'BlindKvError', code })
