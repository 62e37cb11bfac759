import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { describe, expect, test } from 'vitest'
import { connect, type LookupProgress } from '../../src/node.ts'
import { coded, rowsOf, useServer, watchedClient } from './harness.ts'

const server = useServer()

describe('a table', () => {
  test('returns bytes, text and JSON, and tells a bad value from an absent one', async () => {
    const rows = { json: '{"a":[1]}', marked: '\ufeffé', empty: '', binary: Uint8Array.of(0xff) }
    await server.app.blindkv.table('values').replace(rowsOf(rows))
    const table = (await watchedClient(server.url)).client.table('values')
    expect(await table.get('binary')).toEqual(Uint8Array.of(0xff))
    expect(await table.getText('marked')).toBe('\ufeffé')
    expect(await table.getText('empty')).toBe('')
    expect(await table.getJson('json')).toEqual({ a: [1] })
    expect(await table.getJson('missing')).toBeUndefined()
    await expect(table.getText('binary')).rejects.toMatchObject(coded('BAD_VALUE'))
    await expect(table.getJson('empty')).rejects.toMatchObject(coded('BAD_VALUE'))
  })

  test('has a key whose value is empty, and does not read a failure as absent', async () => {
    await server.app.blindkv.table('set').replace(rowsOf({ member: '' }))
    const { client, tamper } = await watchedClient(server.url)
    const set = client.table('set')
    expect([await set.has('member'), await set.has('stranger')]).toEqual([true, false])
    tamper('lookup', () => new Response('short'))
    await expect(set.has('stranger')).rejects.toMatchObject(coded('BAD_REPLY'))
  })

  test('sends one request for getMany, with a fresh query for each duplicate', async () => {
    const { fruit, requests } = await watchedClient(server.url)
    await fruit.get('apple')
    const single = requests.splice(0)[2].body.length - 48
    const values = await fruit.getMany(['apple', 'kiwi', 'apple'])
    expect(values.map((value) => value && Buffer.from(value).toString())).toEqual([
      'red',
      undefined,
      'red',
    ])
    expect(requests).toHaveLength(1)
    const queries = requests[0].body.subarray(48)
    expect(queries).toHaveLength(3 * single)
    expect(Buffer.compare(queries.subarray(0, single), queries.subarray(2 * single))).not.toBe(0)
  })

  test('refuses bad keys before anything is sent', async () => {
    const { fruit, traffic } = await watchedClient(server.url)
    await expect(fruit.get(7)).rejects.toMatchObject(coded('BAD_KEY'))
    await expect(fruit.get('\ud800')).rejects.toMatchObject(coded('BAD_KEY'))
    await expect(fruit.getMany('apple')).rejects.toMatchObject(coded('BAD_KEY'))
    await expect(fruit.getMany(new Array(2))).rejects.toMatchObject(coded('BAD_KEY'))
    expect(await fruit.getMany([])).toEqual([])
    expect(traffic()).toEqual([])
    await expect(fruit.getMany(Array(257).fill('a'))).rejects.toMatchObject(coded('TOO_MANY_KEYS'))
    expect(traffic()).toEqual(['manifest'])
  })

  test('that does not exist is an error, and not absent', async () => {
    const { client } = await watchedClient(server.url)
    await expect(client.table('nothing').get('a')).rejects.toMatchObject(coded('UNKNOWN_TABLE'))
    expect(() => client.table('..')).toThrow(/not a table's name/)
  })

  test('reports each stage from 0 to 1, with the bytes that crossed the network', async () => {
    const events: LookupProgress[] = []
    const onProgress = (event) => events.push(event)
    const { fruit, requests } = await watchedClient(server.url, { onProgress })
    await fruit.get('apple', { onProgress })
    const stagesAt = (fraction) =>
      events.filter((event) => event.fraction === fraction).map(({ stage }) => stage)
    const stages = ['manifest', 'load', 'keygen', 'upload', 'encrypt', 'request', 'decrypt']
    expect(stagesAt(0)).toEqual(stages)
    expect(stagesAt(1).sort()).toEqual(stages.sort())
    const last = (stage) => events.findLast((event) => event.stage === stage)
    expect(last('upload').sentBytes).toBe(requests[1].body.length)
    expect(Buffer.compare(last('request').sent, requests[2].body)).toBe(0)
    expect(last('request').received).toHaveLength(last('request').receivedBytes)
    expect(last('request').serverMilliseconds).toBeGreaterThan(0)
  })

  test('once prepared, needs only the lookup itself', async () => {
    const { fruit, traffic } = await watchedClient(server.url)
    await fruit.prepare()
    expect(traffic()).toEqual(['manifest', 'keys'])
    expect(await fruit.getText('apple')).toBe('red')
    expect(traffic()).toEqual(['lookup'])
  })
})

test.each([
  ['localhost:8787', {}],
  [undefined, {}],
  ['http://user:secret@localhost', {}],
  ['http://localhost', { timeout: -1 }],
  ['http://localhost', { timeout: '5' }],
  ['http://localhost', { keyStore: 'indexeddb' }],
  ['http://localhost', { keyStore: 'disk' }],
  ['http://localhost', { rotation: { lookups: 0 } }],
])('connect refuses %s with %j', async (url, options) => {
  await expect(connect(url, options)).rejects.toMatchObject(coded('BAD_OPTION'))
})

test('a Node program exits by itself, without close()', async () => {
  const program = `
    import { connect } from '@blindkv/client-wasm'
    const client = await connect('${server.url}')
    console.log(await client.table('fruit').getText('apple'))
    await client.forgetKeys()
    console.log('forgotten')`
  const args = ['--input-type=module', '-e', program]
  const output = await promisify(execFile)(process.execPath, args, { timeout: 60_000 })
  expect(output).toEqual({ stdout: 'red\nforgotten\n', stderr: '' })
})
