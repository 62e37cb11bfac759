import type { FastifyReply, FastifyRequest } from 'fastify'
import { Refusal } from './failures.ts'

/** A page whose own name was pointed at this machine still sends that name. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i

/** An image or a link has no Origin, but has the second. No page can remove either. */
const BROWSER_HEADERS = ['origin', 'sec-fetch-site']

/** Programs on this machine may ask. Web pages, which can reach loopback too, may not. */
export async function admitPrograms(
  { headers }: FastifyRequest,
  reply: FastifyReply,
): Promise<void> {
  reply.headers({
    'cache-control': 'no-store',
    'cross-origin-resource-policy': 'same-origin',
    'x-content-type-options': 'nosniff',
  })
  if (!LOOPBACK_HOST.test(headers.host ?? '')) {
    throw new Refusal(403, 'CALLER_REFUSED', 'the Host header must be 127.0.0.1 or localhost')
  }
  const header = BROWSER_HEADERS.find((name) => name in headers)
  if (header) {
    const message = `the proxy does not answer browsers, and this request has the header ${header}`
    throw new Refusal(403, 'CALLER_REFUSED', message)
  }
}
