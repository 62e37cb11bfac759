/** A web site for the browser scenarios: the built SDK and a server's routes, on one origin. */
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer as createHttpServer, request } from 'node:http'
import { type AddressInfo, connect, createServer, type Server, type Socket } from 'node:net'
import { brotliCompressSync } from 'node:zlib'
import { inRoot } from './blindkv.ts'

const SDK_FILES = {
  '/index.js': 'text/javascript',
  '/worker.js': 'text/javascript',
  '/seal.wasm': 'application/wasm',
}

let compressed: Map<string, Buffer> | undefined

export function sdkFiles(): Map<string, Buffer> {
  compressed ??= new Map(
    Object.keys(SDK_FILES).map((path) => [
      path,
      brotliCompressSync(readFileSync(inRoot(`packages/client-wasm/dist${path}`))),
    ]),
  )
  return compressed
}

async function listen(server: Server): Promise<string> {
  await once(server.listen(0, '127.0.0.1').unref(), 'listening')
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`
}

export function hostSite(serverUrl: string): Promise<string> {
  const files = sdkFiles()
  const site = createHttpServer((incoming, response) => {
    const { url = '', method, headers } = incoming
    if (url.startsWith('/v1/')) {
      const onward = request(serverUrl + url, { method, headers }, (answer) => {
        answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers))
      })
      incoming.pipe(onward.on('error', () => response.destroy()))
    } else if (files.has(url)) {
      const type = SDK_FILES[url as keyof typeof SDK_FILES]
      response
        .writeHead(200, { 'content-type': type, 'content-encoding': 'br' })
        .end(files.get(url))
    } else {
      response.writeHead(200, { 'content-type': 'text/html' }).end('<!doctype html>')
    }
  })
  return listen(site)
}

export interface Link {
  readonly downMegabits: number
  readonly upMegabits: number
  readonly roundTripMilliseconds: number
}

/** One direction of a link, which all connections share. */
function direction(
  megabits: number,
  delay: number,
): (from: Socket, to: Socket, opens: number) => void {
  let busyUntil = 0
  return (from, to, opens) => {
    let delivered: Promise<unknown> = Promise.resolve()
    const deliver = (bytes: number, action: () => void): void => {
      busyUntil = Math.max(busyUntil, performance.now(), opens) + (8 * bytes) / (1000 * megabits)
      const due = new Promise((resolve) =>
        setTimeout(resolve, busyUntil + delay - performance.now()),
      )
      delivered = Promise.all([delivered, due]).then(action)
    }
    from.on('data', (bytes: Buffer) => deliver(bytes.length, () => to.write(bytes)))
    from.on('end', () => deliver(0, () => to.end()))
    from.on('error', () => to.destroy())
  }
}

/** A proxy that carries bytes as slowly as a link would. A new connection costs a round trip. */
export function throttle(siteUrl: string, link: Link): Promise<string> {
  const up = direction(link.upMegabits, link.roundTripMilliseconds / 2)
  const down = direction(link.downMegabits, link.roundTripMilliseconds / 2)
  const proxy = createServer({ noDelay: true }, (browser) => {
    const site = connect({ host: '127.0.0.1', port: Number(new URL(siteUrl).port), noDelay: true })
    up(browser, site, performance.now() + link.roundTripMilliseconds)
    down(site, browser, 0)
  })
  return listen(proxy)
}
