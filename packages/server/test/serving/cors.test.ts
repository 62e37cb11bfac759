import cors from '@fastify/cors'
import Fastify from 'fastify'
import { describe, expect, onTestFinished, test } from 'vitest'
import { startServer } from '../support/index.ts'

const OURS = 'https://lookups.example'
const HOSTS = 'https://app.example'

describe.each(['before', 'after'])("with the host's @fastify/cors registered %s", (order) => {
  async function setUp(options = {}) {
    const app = Fastify().get('/own', async () => 'own')
    const addCors = () => app.register(cors, { origin: [HOSTS], exposedHeaders: ['x-own'] })
    if (order === 'before') await addCors()
    const server = await startServer(options, app, order === 'after' ? addCors : undefined)
    onTestFinished(server.close)
    return async (method: string, path: string, origin: string) => {
      const headers = {
        origin,
        'access-control-request-method': 'POST',
        'access-control-request-headers': 'content-type',
      }
      const response = await fetch(server.url + path, { method, headers })
      const header = (name: string) => response.headers.get(`access-control-${name}`)
      return {
        status: response.status,
        origin: header('allow-origin'),
        headers: header('allow-headers'),
        exposed: header('expose-headers'),
      }
    }
  }

  test('the option rules our routes, and no others', async () => {
    const ask = await setUp({ cors: [OURS] })
    expect(await ask('OPTIONS', '/v1/tables/things/lookup', OURS)).toMatchObject({
      status: 204,
      origin: OURS,
      headers: 'content-type',
    })
    expect(await ask('GET', '/v1/tables/things', OURS)).toMatchObject({
      origin: OURS,
      exposed: 'retry-after, server-timing',
    })
    expect((await ask('GET', '/v1/tables/things', HOSTS)).origin).toBeNull()
    expect(await ask('GET', '/own', HOSTS)).toMatchObject({ origin: HOSTS, exposed: 'x-own' })
    expect((await ask('OPTIONS', '/own', OURS)).origin).toBeNull()
  })

  test("without the option, the host's pages can read our headers", async () => {
    const ask = await setUp()
    expect((await ask('OPTIONS', '/v1/tables/things/lookup', HOSTS)).origin).toBe(HOSTS)
    expect(await ask('GET', '/v1/tables/things', HOSTS)).toMatchObject({
      origin: HOSTS,
      exposed: 'x-own, retry-after, server-timing',
    })
  })
})
