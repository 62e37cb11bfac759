import { createHash } from 'node:crypto'
import { isIP } from 'node:net'
import { BlindKvError } from '@blindkv/shared'
import type { FastifyRequest } from 'fastify'
import ipaddr from 'ipaddr.js'
import type { RateLimitKey } from '../options.ts'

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

/** What is no address counts as its proxy. */
export function addressOf({ ip, socket }: FastifyRequest): string {
  return networkOf(ip) ?? networkOf(socket.remoteAddress) ?? 'unknown'
}

const accounts = new WeakMap<FastifyRequest, string>()

/** Whom limits and shares count a request against. */
export function clientOf(request: FastifyRequest): string {
  return accounts.get(request) ?? addressOf(request)
}

/** A digest, so that no key passes for an address, and none travels to a cluster's workers. */
function accountNamed(key: unknown): string {
  if (typeof key === 'string' || typeof key === 'number') {
    return createHash('sha256').update(`${key}`).digest('base64url')
  }
  const message = `rateLimitKey must give a string, a number or undefined, and gave ${typeof key}`
  throw new BlindKvError('BAD_OPTION', message)
}

/** Fastify lists a forwarded address in `ips` only if it believes it. */
const isFromUntrustedProxy = ({ headers, ips = [] }: FastifyRequest): boolean =>
  'x-forwarded-for' in headers && ips.length < 2

/** Makes the step that decides what `clientOf` gives for an admitted request. */
export function clientNamer(keyOf?: RateLimitKey): (request: FastifyRequest) => Promise<void> {
  let warned = false
  return async (request) => {
    const key = (await keyOf?.(request)) ?? ''
    if (key !== '') return void accounts.set(request, accountNamed(key))
    if (warned || !isFromUntrustedProxy(request)) return
    warned = true
    request.log.warn(
      "a request carries X-Forwarded-For from a proxy that is not trusted, so all that proxy's clients share one rate limit: name it with --trust-proxy, or with Fastify's trustProxy",
    )
  }
}
