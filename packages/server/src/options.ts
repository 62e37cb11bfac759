import { availableParallelism } from 'node:os'
import { BlindKvError, FORMAT } from '@blindkv/shared'
import type { FastifyRequest } from 'fastify'
import * as v from 'valibot'
import type { Backend } from './engines/index.ts'
import { BACKENDS } from './engines/index.ts'
import { memoryShares } from './memory-shares.ts'

export interface Intent {
  /** `read` is a manifest, a key upload or a lookup. `write` is any admin route. */
  readonly action: 'read' | 'write'
  readonly table?: string
}

export type Authenticate = (request: FastifyRequest, intent: Intent) => boolean | Promise<boolean>

type Account = string | number | undefined

export type RateLimitKey = (request: FastifyRequest) => Account | Promise<Account>

export interface NatsOptions {
  /** One or more, with commas between. May hold `user:password@` or `token@`. */
  readonly url: string
  /** A `.creds` file. */
  readonly credentialsFile?: string
  readonly caFile?: string
  readonly certFile?: string
  readonly keyFile?: string
  /** Copies that JetStream keeps of the data. Read when the streams are first created. */
  readonly replicas?: number
}

/** Explained in docs/operating.md. */
export interface BlindKvOptions {
  /** The data folder. */
  readonly data?: string
  readonly threads?: number
  readonly backend?: Backend
  /** Turns the admin routes on. */
  readonly adminToken?: string
  /** Runs before every route, and admits only with `true`. Admin routes need the token as well. */
  readonly authenticate?: Authenticate
  /** Origins whose pages may call the server with their cookies, or `*` for any without. */
  readonly cors?: readonly string[]
  /** Keys that one client may look up in a minute. 0 sets no limit. */
  readonly rateLimit?: number
  /** Names the account that a read counts against, after `authenticate`. By default its address. */
  readonly rateLimitKey?: RateLimitKey
  /** Between the epochs of `grants` tables. With 0, only grants and revocations start them. */
  readonly epochSeconds?: number
  /** Requests that may wait in each lane. */
  readonly maxQueue?: number
  /** How long a client may leave a request or a response waiting. */
  readonly idleSeconds?: number
  readonly tableMemoryBytes?: number
  readonly keyMemoryBytes?: number
  readonly keyDiskBytes?: number
  readonly keyLifetimeSeconds?: number
  /** Makes this a cluster's coordinator, which uses no data folder. */
  readonly nats?: NatsOptions
  readonly shards?: number
}

const GIBIBYTE = 2 ** 30
/** Timers hold 31 bits of milliseconds. */
const LONGEST_KEY_LIFETIME = 24 * 86_400

const whole = (min: number, fallback: number | (() => number), max = Number.MAX_SAFE_INTEGER) =>
  v.optional(v.pipe(v.number(), v.integer(), v.minValue(min), v.maxValue(max)), fallback)

const origin = v.pipe(
  v.string(),
  v.check(
    (text) => text === '*' || (URL.canParse(text) && new URL(text).origin !== 'null'),
    'give an origin such as https://example.com, or *',
  ),
  v.transform((text) => (text === '*' ? text : new URL(text).origin)),
)

const hook = <Hook>() =>
  v.optional(v.custom<Hook>((value) => typeof value === 'function', 'give a function'))

const path = v.optional(v.string())

const natsSchema = v.object(
  {
    url: v.string(),
    credentialsFile: path,
    caFile: path,
    certFile: path,
    keyFile: path,
    replicas: v.optional(v.picklist([1, 2, 3, 4, 5])),
  },
  'give an object with a url',
)

const schema = v.object({
  data: v.optional(v.string(), 'blindkv-data'),
  threads: whole(1, availableParallelism, 1024),
  backend: v.optional(v.picklist(BACKENDS), 'simd'),
  adminToken: v.optional(v.string('give a string')),
  authenticate: hook<Authenticate>(),
  cors: v.optional(v.array(origin), []),
  rateLimit: whole(0, 1200),
  rateLimitKey: hook<RateLimitKey>(),
  epochSeconds: whole(0, 60, 86_400),
  maxQueue: whole(1, 256),
  idleSeconds: whole(1, 30, 86_400),
  tableMemoryBytes: whole(1, () => memoryShares().tables),
  keyMemoryBytes: whole(1, () => memoryShares().keys),
  keyDiskBytes: whole(1, 2 * GIBIBYTE),
  keyLifetimeSeconds: whole(1, 86_400, LONGEST_KEY_LIFETIME),
  nats: v.optional(natsSchema),
  shards: whole(1, 1, FORMAT.maxShards),
})

export type Settings = v.InferOutput<typeof schema>

export function settingsOf(options: BlindKvOptions): Settings {
  const result = v.safeParse(schema, options)
  if (result.success) return result.output
  const [issue] = result.issues
  throw new BlindKvError('BAD_OPTION', `option ${v.getDotPath(issue)}: ${issue.message}`)
}
