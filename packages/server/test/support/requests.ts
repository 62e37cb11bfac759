import { connect } from '@blindkv/client-wasm'
import { decodeRows, encodeRows } from '../../src/rows/chunk.ts'
import { ADMIN_TOKEN } from './server.ts'

export const BINARY = { 'content-type': 'application/octet-stream' }

export const numberedRows = (count: number, value = (index: number) => `value ${index}`) =>
  Array.from({ length: count }, (_, index) => ({ key: `key ${index}`, value: value(index) }))

export const rowBytes = (rows: { key: string; value: string | Uint8Array }[]) =>
  encodeRows(rows.map(({ key, value }) => ({ key: Buffer.from(key), value: Buffer.from(value) })))

export const post = (url: string, body: Uint8Array, init?: RequestInit) =>
  fetch(url, { method: 'POST', headers: BINARY, body, ...init })

/** The status and code of a refusal. */
export async function refusal(response: Response | Promise<Response>) {
  const settled = await response
  return [settled.status, (await settled.json()).code]
}

/** The admin routes of one table. */
export function adminOf(url: string, table: string) {
  const send = (method: string, path: string, body?: RequestInit['body'], headers = BINARY) =>
    fetch(`${url}/v1/tables/${table}${path}`, {
      method,
      body,
      duplex: 'half',
      headers: { ...headers, ...AS_ADMIN },
    })
  return {
    send,
    put: (key: string, value: string | Uint8Array) =>
      send('PUT', `/rows/${encodeURIComponent(key)}`, value),
    delete: (key: string) => send('DELETE', `/rows/${encodeURIComponent(key)}`),
    batch: (writes: unknown) =>
      send('POST', '/batch', JSON.stringify({ writes }), { 'content-type': 'application/json' }),
    replace: (rows: Parameters<typeof rowBytes>[0], query = '') =>
      send('PUT', query, rowBytes(rows)),
    async export() {
      const response = await send('GET', '/rows')
      if (!response.ok) throw new Error(await response.text())
      const rows = decodeRows(new Uint8Array(await response.arrayBuffer()))
      return new Map([...rows].map(({ key, value }) => [`${key}`, `${value}`]))
    },
  }
}

export interface Exchange {
  method: string
  path: string
  status: number
  sent: Uint8Array
  received: Uint8Array
}

/** The real SDK, with its traffic recorded. `wire.url` redirects it; `wire.damage` edits replies. */
export async function recordingClient(url: string) {
  const wire = {
    url,
    exchanges: [] as Exchange[],
    damage: undefined as ((replies: Uint8Array) => Uint8Array) | undefined,
    last: (part: string) => wire.exchanges.findLast(({ path }) => path.includes(part)) as Exchange,
    /** The exchanges that `work` causes. */
    async during(work: () => Promise<unknown>) {
      const start = wire.exchanges.length
      await work()
      return wire.exchanges.slice(start)
    },
  }
  const client = await connect(url, {
    keyStore: 'memory',
    async fetch(input, init) {
      const request = new Request(input, init)
      const { method, headers, signal } = request
      const { pathname: path, search } = new URL(request.url)
      const sent = new Uint8Array(await request.arrayBuffer())
      const body = method === 'GET' ? undefined : sent
      const response = await fetch(wire.url + path + search, { method, headers, signal, body })
      const received = new Uint8Array(await response.arrayBuffer())
      wire.exchanges.push({ method, path, status: response.status, sent, received })
      if (!wire.damage || !path.endsWith('/lookup')) return new Response(received, response)
      return new Response(wire.damage(received.slice()), { headers: BINARY })
    },
  })
  return { client, wire }
}

export const textsOf = (values: (Uint8Array | undefined)[]) =>
  values.map((value) => value && Buffer.from(value).toString())

export const AS_ADMIN = { authorization: `Bearer ${ADMIN_TOKEN}` }

export async function metricsText(url: string) {
  const response = await fetch(`${url}/metrics`, { headers: AS_ADMIN })
  if (!response.ok) throw new Error(await response.text())
  return response.text()
}

/** A gauge or counter from `/metrics`, by its name and labels as Prometheus prints them. */
export async function metric(url: string, series: string) {
  const lines = (await metricsText(url)).split('\n')
  return Number(lines.find((line) => line.startsWith(`${series} `))?.slice(series.length) ?? 0)
}

export type Recording = Awaited<ReturnType<typeof recordingClient>>

/** Runs `look` again and again, at least once, until `work` is done. */
export async function whileDoing(work: Promise<unknown>, look: () => Promise<void>) {
  let done = false
  const looking = async () => {
    do await look()
    while (!done)
  }
  await Promise.all([work.finally(() => (done = true)), looking()])
}
