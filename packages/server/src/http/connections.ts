import { isIP, type Socket } from 'node:net'
import type { FastifyInstance, FastifyRequest } from 'fastify'
import ipaddr from 'ipaddr.js'
import { shuttingDown } from '../errors.ts'

/**
 * On close, requests under way finish, and every connection without one ends. Node alone would wait
 * for a connection that has sent nothing yet, or half of a request's head.
 */
export function drainOnClose(app: FastifyInstance): void {
  const requestsOn = new Map<Socket, number>()
  let closing = false

  function count(socket: Socket, change: number): void {
    if (socket.destroyed) return
    const requests = (requestsOn.get(socket) ?? 0) + change
    requestsOn.set(socket, requests)
    if (closing && requests === 0) socket.destroySoon()
  }

  app.server.on('connection', (socket) => {
    socket.once('close', () => requestsOn.delete(socket))
    count(socket, 0)
  })
  app.server.prependListener('request', ({ socket }, response) => {
    count(socket, 1)
    response.once('close', () => count(socket, -1))
  })
  app.addHook('preClose', async () => {
    closing = true
    for (const socket of requestsOn.keys()) count(socket, 0)
  })
  app.addHook('onRequest', (_request, _reply, done) => done(closing ? shuttingDown() : undefined))
  app.addHook('onSend', (_request, reply, _payload, done) => {
    if (closing) reply.header('connection', 'close')
    done()
  })
}

/** Some proxies forward `192.0.2.1:4711` or `[2001:db8::1]:4711`. */
const WITH_PORT = /^\[(.*)\](?::\d+)?$|^([^:]*):\d+$/

/** An IPv6 client owns at least a /64, so that is what counts as one. */
function networkOf(text = ''): string | undefined {
  const [, bracketed, plain] = WITH_PORT.exec(text) ?? []
  const [host] = (bracketed ?? plain ?? text).split('%')
  if (!isIP(host)) return undefined
  const address = ipaddr.process(host)
  return address instanceof ipaddr.IPv6 ? address.parts.slice(0, 4).join(':') : address.toString()
}

/** Whom limits and shares count a request against. What is no address counts as its proxy. */
export function clientOf({ ip, socket }: FastifyRequest): string {
  return networkOf(ip) ?? networkOf(socket.remoteAddress) ?? 'unknown'
}
