import { createHash, timingSafeEqual } from 'node:crypto'
import { BlindKvError } from '@blindkv/shared'
import type { FastifyRequest } from 'fastify'
import type { Intent, Settings } from '../options.ts'
import { clientNamer } from './clients.ts'
import type { RateLimiter } from './rate-limiter.ts'

export type Guard = (request: FastifyRequest) => Promise<void>

/** `preHandler` hooks: by then the host app's own hooks have run, and no body has been read. */
export interface Guards {
  readonly read: Guard
  readonly write: Guard
  /** The admin token alone: it neither asks the app nor waits for the tables. */
  readonly token: Guard
}

/** Digests have one length, so comparing them shows nothing of the token's. */
const digest = (text: string): Buffer => createHash('sha256').update(text).digest()

export function createGuards(
  settings: Settings,
  limiter: RateLimiter,
  loaded: Promise<void>,
): Guards {
  const { adminToken, authenticate } = settings
  const nameClient = clientNamer(settings.rateLimitKey)

  async function admit(request: FastifyRequest, action: Intent['action']): Promise<void> {
    const { table } = request.params as { table?: string }
    // Anything else may be a mistake, such as an error or a reply that the hook returns.
    if (authenticate && (await authenticate(request, { action, table })) !== true) {
      throw new BlindKvError('UNAUTHORIZED', 'the app refused this request')
    }
    await loaded
  }

  async function token(request: FastifyRequest): Promise<void> {
    if (!adminToken) throw new BlindKvError('ADMIN_DISABLED')
    const [, given] = /^Bearer +(.+)$/i.exec(request.headers.authorization ?? '') ?? []
    // This is no guess, and any web page can have the operator's browser send it.
    if (!given) throw new BlindKvError('UNAUTHORIZED', 'the admin token is missing')
    const right = timingSafeEqual(digest(given), digest(adminToken))
    await limiter.countToken(request, right)
    if (!right) throw new BlindKvError('UNAUTHORIZED', 'the admin token is wrong')
  }

  async function write(request: FastifyRequest): Promise<void> {
    await token(request)
    // A URL parser makes this of `rows/..`, and a host's router may take it for the table itself.
    if (request.method !== 'GET' && request.url.split('?')[0].endsWith('/')) {
      throw new BlindKvError(
        'BAD_REQUEST',
        'the path ends in "/": percent-encode the key, and write "", "." and ".." in a batch',
      )
    }
    await admit(request, 'write')
  }

  async function read(request: FastifyRequest): Promise<void> {
    await admit(request, 'read')
    await nameClient(request)
  }

  return { read, write, token }
}
