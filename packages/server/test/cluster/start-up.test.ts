import { execFileSync } from 'node:child_process'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { jetstreamManager } from '@nats-io/jetstream'
import { connect, nkeys } from '@nats-io/transport-node'
import { afterEach, beforeEach, expect, test } from 'vitest'
import {
  removeFolder,
  spawnServer,
  spawnWorker,
  startCli,
  startNats,
  stopProcesses,
  temporaryFolder,
} from '../support/index.ts'

let folder: string

beforeEach(async () => {
  folder = await temporaryFolder()
})

afterEach(async () => {
  await stopProcesses()
  await removeFolder(folder)
})

async function failure(...args: string[]) {
  const { exited, output } = startCli(args)
  expect(await exited).toBe(2)
  return output.stderr
}

const workerFailure = (url: string, ...flags: string[]) =>
  failure('worker', '--nats', url, '--shard', '0', ...flags)

test('a payload limit that is too low is reported with its setting', async () => {
  const { url } = await startNats(folder, { config: 'max_payload: 64KB' })
  expect(await workerFailure(url)).toContain('set max_payload to 1MB')
  expect(await failure('serve', '--nats', url, '--shards', '1')).toContain('set max_payload to 1MB')
})

test('--nats and --shards need each other', async () => {
  expect(await failure('serve', '--nats', (await startNats(folder)).url)).toContain(
    '--nats needs --shards',
  )
  expect(await failure('serve', '--shards', '2', '--data', folder)).toContain('give --nats too')
})

test('a password and TLS with a client certificate are passed through', async () => {
  const [cert, key] = ['cert.pem', 'key.pem'].map((name) => join(folder, name))
  const subject = ['-subj', '/CN=localhost', '-addext', 'subjectAltName=DNS:localhost,IP:127.0.0.1']
  execFileSync(
    'openssl',
    ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', key, '-out', cert, ...subject],
    { stdio: 'ignore' },
  )
  const config = `
    tls { cert_file: "${cert}", key_file: "${key}", ca_file: "${cert}", verify: true }
    authorization { user: ann, password: "p@ss word" }`
  const { port } = await startNats(folder, { config })
  const url = (password: string) => `tls://ann:${encodeURIComponent(password)}@127.0.0.1:${port}`
  const tls = ['--nats-ca', cert, '--nats-cert', cert, '--nats-key', key]
  await spawnWorker(url('p@ss word'), 0, tls)
  const coordinator = await spawnServer(['--nats', url('p@ss word'), '--shards', '1', ...tls])
  expect((await fetch(`${coordinator.url}/readyz`)).status).toBe(200)

  const refused = await workerFailure(url('mistaken'), ...tls)
  expect(refused).toMatch(/authorization/i)
  expect(refused).not.toContain('mistaken')
  expect(await workerFailure(url('p@ss word'))).toMatch(/certificate/i)
})

test('a tls:// URL never falls back to plain text', async () => {
  const { port } = await startNats(folder)
  expect(await workerFailure(`tls://127.0.0.1:${port}`)).toMatch(/BAD_NATS.*tls/)
})

test('a credentials file signs the connection', async () => {
  const [operator, system, account, user] = [
    nkeys.createOperator(),
    nkeys.createAccount(),
    nkeys.createAccount(),
    nkeys.createUser(),
  ]
  const encode = (value: object) => Buffer.from(JSON.stringify(value)).toString('base64url')
  const token = (issuer: typeof user, subject: typeof user, nats: object) => {
    const claims = {
      iss: issuer.getPublicKey(),
      sub: subject.getPublicKey(),
      nats: { version: 2, ...nats },
    }
    const signed = `${encode({ typ: 'JWT', alg: 'ed25519-nkey' })}.${encode(claims)}`
    return `${signed}.${Buffer.from(issuer.sign(Buffer.from(signed))).toString('base64url')}`
  }
  const unlimited = { subs: -1, data: -1, payload: -1 }
  const limits = {
    ...unlimited,
    conn: -1,
    wildcards: true,
    disk_storage: -1,
    streams: -1,
    consumer: -1,
  }
  const config = `
    operator: "${token(operator, operator, { type: 'operator' })}"
    system_account: ${system.getPublicKey()}
    resolver: MEMORY
    resolver_preload {
      ${system.getPublicKey()}: "${token(operator, system, { type: 'account' })}"
      ${account.getPublicKey()}: "${token(operator, account, { type: 'account', limits })}"
    }`
  const block = (name: string, text: unknown) =>
    `-----BEGIN ${name}-----\n${text}\n------END ${name}------\n\n`
  const file = join(folder, 'user.creds')
  await writeFile(
    file,
    block('NATS USER JWT', token(account, user, { type: 'user', ...unlimited })) +
      block('USER NKEY SEED', Buffer.from(user.getSeed())),
  )
  const { url } = await startNats(folder, { config })
  expect((await spawnWorker(url, 0, ['--nats-creds', file])).output.stdout).toContain('ready')
  expect(await workerFailure(url)).toMatch(/authorization/i)
})

test('a small JetStream is enough, and keys may take only part of it', async () => {
  const { url } = await startNats(folder, { limits: 'max_file_store: 3GB' })
  const coordinate = () => spawnServer(['--nats', url, '--shards', '1'])
  await coordinate().then(coordinate)
  const connection = await connect({ servers: url })
  const streams = await (await jetstreamManager(connection)).streams.list().next()
  await connection.close()
  const reserved = streams.map(({ config }) => config.max_bytes).filter((bytes) => bytes > 0)
  expect(reserved).toEqual([2 ** 29, 2 ** 29])
})
