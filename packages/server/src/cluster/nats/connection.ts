import { readFile } from 'node:fs/promises'
import { BlindKvError } from '@blindkv/shared'
import {
  type JetStreamClient,
  type JetStreamManager,
  jetstream,
  jetstreamManager,
} from '@nats-io/jetstream'
import {
  type ConnectionOptions,
  connect,
  credsAuthenticator,
  type NatsConnection,
} from '@nats-io/transport-node'
import type { FastifyBaseLogger } from 'fastify'
import type { NatsOptions } from '../../options.ts'

/** NATS's default. Anything longer travels in pieces. */
const SMALLEST_PAYLOAD_LIMIT = 2 ** 20
const API_TIMEOUT_MILLISECONDS = 3000

export interface Nats {
  readonly connection: NatsConnection
  readonly stream: JetStreamClient
  readonly manager: JetStreamManager
  /** Copies that JetStream keeps of each stream that this process creates. */
  readonly replicas: number
}

export async function connectNats(options: NatsOptions, log: FastifyBaseLogger): Promise<Nats> {
  const urls = options.url.split(',').map(parseUrl)
  // Messages name hosts alone, since a URL may hold a password.
  const hosts = urls.map(({ host }) => host).join(', ')
  const refuse = (problem: string): never => {
    throw new BlindKvError('BAD_NATS', `NATS at ${hosts}: ${problem}`)
  }
  const connection = await connectionOptions(urls, options)
    .then(connect)
    .catch((error: Error) => refuse(`cannot connect: ${error.message || error.name}`))
  const { max_payload: limit = 0, jetstream: hasJetStream } = connection.info ?? {}
  if (limit < SMALLEST_PAYLOAD_LIMIT || !hasJetStream) {
    await connection.close()
    refuse(
      hasJetStream
        ? `its payload limit of ${limit} bytes is too low: set max_payload to 1MB or more`
        : 'JetStream is off: start it with --jetstream',
    )
  }
  if (/^2\.\d\./.test(connection.info?.version ?? '')) {
    log.warn('NATS before 2.10 cannot sync each write, so a power cut may lose some: upgrade it')
  }
  logStatus(connection, log)
  const api = { timeout: API_TIMEOUT_MILLISECONDS, checkAPI: false }
  const manager = await jetstreamManager(connection, api)
  return {
    connection,
    manager,
    stream: jetstream(connection, api),
    replicas: options.replicas ?? 1,
  }
}

function parseUrl(text: string): URL {
  const full = text.includes('://') ? text.trim() : `nats://${text.trim()}`
  if (URL.canParse(full) && /^(nats|tls):$/.test(new URL(full).protocol)) return new URL(full)
  throw new BlindKvError('BAD_OPTION', 'give NATS as nats://host:port or tls://host:port')
}

async function connectionOptions(urls: URL[], options: NatsOptions): Promise<ConnectionOptions> {
  const { credentialsFile, caFile, certFile, keyFile } = options
  const user = decodeURIComponent(urls[0].username)
  const pass = decodeURIComponent(urls[0].password)
  const needsTls = caFile || certFile || urls.some(({ protocol }) => protocol === 'tls:')
  return {
    name: 'blindkv',
    servers: urls.map(({ host }) => host),
    ...(user && (pass ? { user, pass } : { token: user })),
    ...(credentialsFile && { authenticator: credsAuthenticator(await readFile(credentialsFile)) }),
    ...(needsTls && { tls: { caFile, certFile, keyFile } }),
    maxReconnectAttempts: -1,
    reconnectTimeWait: 250,
    ignoreAuthErrorAbort: true,
    // A cut link is noticed within seconds, not minutes.
    pingInterval: 3000,
    timeout: 5000,
    noAsyncTraces: true,
  }
}

async function logStatus(connection: NatsConnection, log: FastifyBaseLogger): Promise<void> {
  for await (const status of connection.status()) {
    if (status.type === 'disconnect') log.warn('lost the connection to NATS')
    if (status.type === 'reconnect') log.info('connected to NATS again')
    if (status.type === 'error') log.warn(`NATS: ${status.error.message}`)
  }
}
