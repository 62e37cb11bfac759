import type { Socket } from 'node:net'
import type { FastifyInstance } from 'fastify'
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
