import { BlindKvError } from '@blindkv/shared'
import type { FastifyBaseLogger, FastifyPluginAsync } from 'fastify'
import fastifyPlugin from 'fastify-plugin'
import { Epochs } from './grants/epochs.ts'
import { Bodies } from './http/bodies.ts'
import { createGuards } from './http/guards.ts'
import { Metrics } from './http/metrics.ts'
import { RateLimiter } from './http/rate-limiter.ts'
import { routes } from './http/routes.ts'
import { LocalService } from './local/local-service.ts'
import { loadAddon, presetOf } from './native/addon.ts'
import { type BlindKv, createNodeApi } from './node-api.ts'
import { type BlindKvOptions, type Settings, settingsOf } from './options.ts'
import type { Service } from './service.ts'

declare module 'fastify' {
  interface FastifyInstance {
    blindkv: BlindKv
  }
}

async function openService(settings: Settings, log: FastifyBaseLogger): Promise<Service> {
  // A missing addon is reported before anything is opened.
  loadAddon('bucket')
  loadAddon(presetOf('equality', settings.backend))
  if (!settings.nats) {
    if (settings.shards === 1) return LocalService.open(settings, log)
    throw new BlindKvError('BAD_OPTION', 'more than one shard needs a cluster: give --nats too')
  }
  const { ClusterService } = await import('./cluster/coordinator/cluster-service.ts')
  return ClusterService.open(settings, settings.nats, log)
}

const plugin: FastifyPluginAsync<BlindKvOptions & { prefix?: string }> = async (app, options) => {
  const settings = settingsOf(options)
  const service = await openService(settings, app.log)
  app.addHook('onClose', () => service.close())
  // Tables load in the background, since Fastify gives a plugin only ten seconds to start.
  service.loaded.catch((error) => app.log.error({ err: error }, 'the tables did not load'))

  const epochs = new Epochs(service)
  epochs.repeat(settings.epochSeconds, app.log)
  app.addHook('onClose', async () => epochs.stop())

  const limiter = new RateLimiter(settings.rateLimit)
  const guards = createGuards(settings, limiter, service.loaded)
  const bodies = new Bodies()
  const metrics = new Metrics(service, bodies)
  app.decorate('blindkv', createNodeApi(service, epochs, metrics.registry))
  const prefix = `${options.prefix?.replace(/\/$/, '') ?? ''}/v1`
  await app.register(routes, {
    prefix,
    context: { service, epochs, settings, guards, limiter, bodies, metrics },
  })
}

/** Adds the lookup and admin routes to a Fastify app, and `app.blindkv` for writes from Node. */
export const blindkv = fastifyPlugin(plugin, { name: 'blindkv', fastify: '5.x' })
