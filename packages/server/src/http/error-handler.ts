import { BlindKvError, ERRORS } from '@blindkv/shared'
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify'
import { TryLater } from '../errors.ts'

/** As nginx logs a request whose client has gone. */
const CLIENT_CLOSED = 499
/** Up to here, the rest of a refused body is read and dropped, so that the client sees the reason. */
const LONGEST_DRAINED_BODY = 256 * 2 ** 20

/** Sends every failure as `{ code, message }`, with the catalogue's status. */
export function sendError(thrown: Error, request: FastifyRequest, reply: FastifyReply): void {
  const { statusCode = 500 } = thrown as FastifyError
  const error = thrown instanceof BlindKvError ? thrown : fromElsewhere(thrown, statusCode)
  const { code } = error
  const coded = code === 'ABORTED' ? CLIENT_CLOSED : (ERRORS[code].status ?? 500)
  const status = error !== thrown && statusCode < 500 ? statusCode : coded
  if (status === 500) request.log.error({ err: thrown }, 'request failed')
  if (status === 507) request.log.warn({ code }, error.message)
  if (status === 503 || status === 429) {
    reply.header('retry-after', error instanceof TryLater ? error.seconds : 1)
  }
  if (
    !request.raw.complete &&
    !(Number(request.headers['content-length']) <= LONGEST_DRAINED_BODY)
  ) {
    if (request.method !== 'GET') reply.header('connection', 'close')
  }
  // The details of a fault may name files, so they go to the log alone.
  const message =
    status === 500 ? ERRORS[ERRORS[code].status ? code : 'INTERNAL'].meaning : error.message
  reply.code(status).type('application/json').send({ code, message })
}

/** Fastify's errors and the host app's. */
function fromElsewhere(error: Error, status: number): BlindKvError {
  if (status === 401 || status === 403) return new BlindKvError('UNAUTHORIZED', error.message)
  if (status === 429) return new BlindKvError('RATE_LIMITED', error.message)
  return new BlindKvError(status < 500 ? 'BAD_REQUEST' : 'INTERNAL', error.message)
}
