import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { BlindKvError } from '@blindkv/shared'
import type { FastifyBaseLogger, FastifyInstance, FastifyPluginAsync } from 'fastify'
import fastifyPlugin from 'fastify-plugin'
import { Epochs } from './access/epochs.ts'
import { loadAddon } from './addon/load.ts'
import { presetsOf } from './engines/index.ts'
import type { RouteContext } from './http/context.ts'
import { createGuards } from './http/guards.ts'
import { Metrics } from './http/metrics.ts'
import { RateLimiter } from './http/rate-limiter.ts'
import { routes } from './http/routes.ts'
import { Traffic } from './http/traffic/traffic.ts'
import { LocalService } from './local/local-service.ts'
import { type BlindKv, createNodeApi } from './node-api.ts'
import { type BlindKvOptions, type Settings, settingsOf } from './options.ts'
import { Holds } from './tables/holds.ts'
import { Refreshes } from './tables/refreshes.ts'
import { Replacements } from './tables/replacements-under-way.ts'
import type { Service } from './tables/service.ts'

declare module 'fastify' {
  interface FastifyInstance {
    blindkv: BlindKv
  }
}

async function openService(settings: Settings, log: FastifyBaseLogger): Promise<Service> {
  // A missing addon is reported before anything is opened.
  presetsOf(settings.backend).forEach(loadAddon)
  if (!settings.nats) {
    if (settings.shards > 1) {
      throw new BlindKvError('BAD_OPTION', 'more than one shard needs a cluster: give --nats too')
    }
    if (!existsSync(settings.data)) {
      log.warn({ data: resolve(settings.data) }, 'there is no data folder: making an empty one')
    }
    return LocalService.open(settings, log)
  }
  const { ClusterService } = await import('./cluster/coordinator/cluster-service.ts')
  return ClusterService.open(settings, settings.nats, log)
}

type PluginOptions = BlindKvOptions & { prefix?: string }

/** The plugin's work. `createServer` builds its own routes on the result. */
export async function addBlindKv(
  app: FastifyInstance,
  options: PluginOptions,
): Promise<RouteContext> {
  const settings = settingsOf(options)
  const service = await openService(settings, app.log)
  app.addHook('onClose', () => service.close())
  // Tables load in the background, since Fastify gives a plugin only ten seconds to start.
  service.loaded.catch((error) => app.log.error({ err: error }, 'the tables did not load'))

  const holds = new Holds(service.peers)
  const [epochs, refreshes] = [new Epochs(service, holds), new Refreshes(service, holds, app.log)]
  epochs.repeat(settings.epochSeconds, app.log)
  app.addHook('onClose', async () => {
    epochs.stop()
    refreshes.stop()
  })

  const limiter = new RateLimiter(settings.rateLimit)
  const guards = createGuards(settings, limiter, service.loaded)
  const traffic = new Traffic(settings.idleSeconds)
  const metrics = new Metrics(service, traffic)
  const replacements = new Replacements()
  app.addHook('onClose', () => replacements.stop())
  app.decorate(
    'blindkv',
    createNodeApi({ service, epochs, refreshes, replacements }, metrics.registry),
  )
  const prefix = `${options.prefix?.replace(/\/$/, '') ?? ''}/v1`
  const context = { service, holds, epochs, refreshes, settings, guards, limiter, traffic, metrics }
  await app.register(routes, { prefix, context })
  return context
}

const plugin: FastifyPluginAsync<PluginOptions> = async (app, options) => {
  await addBlindKv(app, options)
}

/** Adds the lookup and admin routes to a Fastify app, and `app.blindkv` for writes from Node. */
export const blindkv = fastifyPlugin(plugin, { name: 'blindkv', fastify: '5.x' })
