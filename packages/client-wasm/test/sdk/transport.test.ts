import { createServer } from 'node:net'
import { expect, test } from 'vitest'
import { connect } from '../../src/node.ts'
import { coded, hang, refusal, useServer, watchedClient } from './harness.ts'

const server = useServer()

test('waits as long as Retry-After says, then sends the same bytes', async () => {
  const { fruit, tamper, requests } = await watchedClient(server.url)
  await fruit.prepare()
  const times = []
  const busy = (status, code, wait) => () => {
    times.push(performance.now())
    return refusal(status, code, { 'retry-after': wait })
  }
  tamper('lookup', busy(429, 'RATE_LIMITED', '1'))
  tamper('lookup', busy(503, 'BUSY', new Date(0).toUTCString()))
  expect(await fruit.getText('apple')).toBe('red')
  expect(times[1] - times[0]).toBeGreaterThan(990)
  expect(Buffer.compare(requests[2].body, requests[4].body)).toBe(0)
})

test('gives up on a wait that is too long, on too many, and on none', async () => {
  const { fruit, tamper, traffic } = await watchedClient(server.url)
  tamper('manifest', () => refusal(429, 'RATE_LIMITED', { 'retry-after': '3600' }))
  await expect(fruit.get('apple')).rejects.toThrow('try again in 3600 s')
  tamper('manifest', () => refusal(503, 'BUSY'))
  await expect(fruit.get('apple')).rejects.toMatchObject(coded('BUSY'))
  expect(traffic()).toHaveLength(2)
  tamper('manifest', () => refusal(503, 'BUSY', { 'retry-after': '0' }), 100)
  await expect(fruit.get('apple')).rejects.toMatchObject(coded('BUSY'))
  expect(traffic()).toHaveLength(6)
})

test('a time-out or a signal cancels the request, and the next lookup works', async () => {
  const { fruit, tamper, requests } = await watchedClient(server.url)
  tamper('manifest', hang)
  await expect(fruit.get('apple', { timeout: 50 })).rejects.toMatchObject(coded('TIMEOUT'))
  expect(requests.at(-1).init.signal.aborted).toBe(true)
  const controller = new AbortController()
  tamper('lookup', () => {
    controller.abort('enough')
    return hang()
  })
  const aborted = { ...coded('ABORTED'), cause: 'enough' }
  await expect(fruit.get('apple', controller)).rejects.toMatchObject(aborted)
  expect(requests.splice(0).at(-1).init.signal.aborted).toBe(true)
  await expect(fruit.get('apple', controller)).rejects.toMatchObject(aborted)
  expect(requests).toEqual([])
  expect(await fruit.getText('apple')).toBe('red')
})

test.each(['CLOSED', 'ABORTED'])('a client that ends as %s fails every call', async (code) => {
  const controller = new AbortController()
  const { client, fruit, tamper } = await watchedClient(server.url, { signal: controller.signal })
  tamper('manifest', hang)
  const running = expect(fruit.get('apple')).rejects.toMatchObject(coded(code))
  await (code === 'CLOSED' ? client.close() : controller.abort())
  await running
  await expect(fruit.get('apple')).rejects.toMatchObject(coded(code))
})

test('sends its headers with every request, below the path of its URL', async () => {
  const seen = []
  const client = await connect(`${server.url}/private?ignored`, {
    headers: { authorization: 'Bearer token' },
    fetch: (url, init) => {
      seen.push([url.split('/').slice(3, 6).join('/'), init.headers.get('authorization')])
      return fetch(url.replace('/private', ''), init)
    },
  })
  await client.table('fruit').get('apple')
  await client.close()
  expect(seen).toEqual(['tables', 'keys', 'tables'].map((p) => [`private/v1/${p}`, 'Bearer token']))
})

test('a broken connection is a network error', async () => {
  const rude = createServer((socket) => socket.once('data', () => socket.destroy()))
  await new Promise((resolve) => rude.listen(0, '127.0.0.1', resolve))
  const { fruit } = await watchedClient(`http://127.0.0.1:${rude.address().port}`)
  await expect(fruit.get('apple')).rejects.toMatchObject(coded('NETWORK_ERROR'))
  rude.close()
})
