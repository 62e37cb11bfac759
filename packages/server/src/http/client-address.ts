import { isIP } from 'node:net'
import type { FastifyRequest } from 'fastify'
import ipaddr from 'ipaddr.js'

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
