// 404 means "absent" and nothing else, so no status of the server's is ever passed on.
import type { Socket } from 'node:net'
import { BlindKvError, type ErrorCode } from '@blindkv/shared'
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify'

const BAD_GATEWAY = 502

/** A denial is no 5xx, which HTTP clients retry: the server would see who was denied. */
const LOOKUP_STATUSES: Partial<Record<ErrorCode, number>> = {
  BAD_KEY: 400,
  BAD_GRANT: 400,
  BAD_WHERE: 400,
  BAD_OPTION: 400,
  ACCESS_DENIED: 403,
  TIMEOUT: 504,
}

/** The proxy's own answer to a request that it does not look up. */
export class Refusal extends BlindKvError {
  readonly statusCode: number

  constructor(statusCode: number, code: ErrorCode, message?: string) {
    super(code, message)
    this.statusCode = statusCode
  }
}

export const badRequest = (message: string): Refusal => new Refusal(400, 'BAD_REQUEST', message)

function answerTo(error: Error): { status: number; code: ErrorCode; message: string } {
  const { message, code, statusCode = 500 } = error as FastifyError
  if (error instanceof Refusal) return { status: statusCode, code: error.code, message }
  if (error instanceof BlindKvError) {
    return { status: LOOKUP_STATUSES[error.code] ?? BAD_GATEWAY, code: error.code, message }
  }
  // Fastify's own message quotes the path, and the caller may log it.
  if (code === 'FST_ERR_BAD_URL')
    return answerTo(badRequest('the path is not percent-encoded UTF-8'))
  if (code === 'FST_ERR_MAX_PARAM_LENGTH') return answerTo(new Refusal(400, 'BAD_TABLE_NAME'))
  if (statusCode >= 500) return { status: 500, code: 'INTERNAL', message }
  return {
    status: statusCode,
    code: statusCode === 413 ? 'BODY_TOO_LARGE' : 'BAD_REQUEST',
    message,
  }
}

/** Sends every failure as `{ code, message }`. The SDK's messages quote no key and no value. */
export function sendFailure(error: Error, { log }: FastifyRequest, reply: FastifyReply): void {
  const { status, code, message } = answerTo(error)
  if (status >= 500) log.warn({ code }, message)
  reply.code(status).type('application/json').send({ code, message })
}

/** For what Node cannot parse. Fastify's own answer has no code, and hides that the connection ends. */
export function refuseUnparsed(_error: Error, socket: Socket): void {
  const body = JSON.stringify({
    code: 'BAD_REQUEST' satisfies ErrorCode,
    message: 'the request is not plain HTTP, or its head is over 1 MiB. Percent-encode the key',
  })
  const head = `connection: close\r\ncontent-type: application/json\r\ncontent-length: ${body.length}`
  if (socket.writable) socket.write(`HTTP/1.1 400 Bad Request\r\n${head}\r\n\r\n${body}`)
  socket.destroySoon()
}
