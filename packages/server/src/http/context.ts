import type { Epochs } from '../access/epochs.ts'
import type { Settings } from '../options.ts'
import type { Holds } from '../tables/holds.ts'
import type { Refreshes } from '../tables/refreshes.ts'
import type { Service } from '../tables/service.ts'
import type { Guards } from './guards.ts'
import type { Metrics } from './metrics.ts'
import type { RateLimiter } from './rate-limiter.ts'
import type { Traffic } from './traffic/traffic.ts'

/** What each group of routes is given. */
export interface RouteContext {
  readonly service: Service
  readonly holds: Holds
  readonly epochs: Epochs
  readonly refreshes: Refreshes
  readonly settings: Settings
  readonly guards: Guards
  readonly limiter: RateLimiter
  readonly traffic: Traffic
  readonly metrics: Metrics
}

export interface TableRoute {
  Params: { table: string }
}

export const BINARY = 'application/octet-stream'
