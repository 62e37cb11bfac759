// Runs ./snippet.mts among the variables that the docs take for granted.
import assert from 'node:assert/strict'
import { pathToFileURL } from 'node:url'
import { connect } from '@blindkv/client-wasm'
import Fastify from 'fastify'

const URL = 'http://127.0.0.1:8787'
const AS_ADMIN = { authorization: `Bearer ${process.env.BLINDKV_ADMIN_TOKEN}` }

const body = JSON.stringify({ keys: ['AAPL', 'MSFT'] })
const granted = await fetch(`${URL}/v1/tables/prices/grants`, {
  method: 'POST',
  headers: AS_ADMIN,
  body,
})
const [forApple, forMicrosoft] = (await granted.json()).grants
const client = await connect(URL, { keyStore: 'memory' })
const app = Fastify()

Object.assign(globalThis, {
  app,
  client,
  stocks: client.table('stocks'),
  prices: client.table('prices'),
  grant: forApple,
  forApple,
  forMicrosoft,
  username: 'ann',
  password: 'hunter2',
  warnUser() {},
})

await import(pathToFileURL('snippet.mts').href)

if (app.hasDecorator('jwt')) {
  const url = `${await app.listen({ host: '127.0.0.1', port: 0 })}/private`
  const lookUp = async (headers = {}) =>
    (await connect(url, { keyStore: 'memory', headers })).table('stocks').getText('aapl')
  for (const headers of [{}, { authorization: 'Bearer forged' }]) {
    await assert.rejects(lookUp(headers), { code: 'UNAUTHORIZED' }, 'a stranger was let in')
  }
  assert.equal(await lookUp({ authorization: `Bearer ${app.jwt.sign({ sub: 'ann' })}` }), '213.0')
}
process.exit()
