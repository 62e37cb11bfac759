import { createHash, timingSafeEqual } from 'node:crypto'
import { BlindKvError } from '@blindkv/shared'
import type { FastifyRequest } from 'fastify'
import type { Intent, Settings } from '../options.ts'
import type { RateLimiter } from './rate-limiter.ts'

export type Guard = (request: FastifyRequest) => Promise<void>

/** `preHandler` hooks: by then the host app's own hooks have run, and no body has been read. */
export interface Guards {
  readonly read: Guard
  readonly write: Guard
}

/** Digests have one length, so comparing them shows nothing of the token's. */
const digest = (text: string): Buffer => createHash('sha256').update(text).digest()

export function createGuards(
  settings: Settings,
  limiter: RateLimiter,
  loaded: Promise<void>,
): Guards {
  const { adminToken, authenticate } = settings

  async function admit(request: FastifyRequest, action: Intent['action']): Promise<void> {
    const { table } = request.params as { table?: string }
    if (authenticate && !(await authenticate(request, { action, table }))) {
      throw new BlindKvError('UNAUTHORIZED', 'the app refused this request')
    }
    await loaded
  }

  async function write(request: FastifyRequest): Promise<void> {
    if (!adminToken) throw new BlindKvError('ADMIN_DISABLED')
    const [, given = ''] = /^Bearer +(.*)$/i.exec(request.headers.authorization ?? '') ?? []
    if (!timingSafeEqual(digest(given), digest(adminToken))) {
      await limiter.consume(request, 1, 'admin')
      throw new BlindKvError('UNAUTHORIZED', 'the admin token is missing or wrong')
    }
    await admit(request, 'write')
  }

  return { read: (request) => admit(request, 'read'), write }
}
