import { createHash } from 'node:crypto'
import { manifestId } from '@blindkv/shared'
import { expect, test } from 'vitest'
import vectors from '../../../shared/test/vectors/access.json' with { type: 'json' }
import { checkCredentials, checkPassword } from '../../src/node.ts'
import { coded, rowsOf, useServer, watchedClient } from './harness.ts'

const server = useServer()
const sha1 = (text) => createHash('sha1').update(text).digest('hex').toUpperCase()
const { username, password, key: pairKey } = vectors.credentials

const ROWS = {
  rows: { password: '1' },
  sha1: { [sha1('password')]: '7', [sha1('pässword')]: '2203' },
  // From OpenSSL's MD4. The second is of a password with a surrogate pair.
  ntlm: { '8846F7EAEE8FB117AD06BDD830B7586C': '9', '00FEF08D20DAA5C81A637D75C1892978': '3' },
  credentials: { [pairKey]: '' },
}
const KINDS = {
  rows: 'values',
  sha1: 'passwords',
  ntlm: { name: 'passwords', hash: 'ntlm' },
  credentials: 'credentials',
}
const fill = (content) =>
  server.app.blindkv.table('list').replace(rowsOf(ROWS[content]), { kind: KINDS[content] })

async function openList(content) {
  await fill(content)
  const watched = await watchedClient(server.url)
  return { ...watched, list: watched.client.table('list') }
}

test('checkPassword gives the count of exactly that password, or 0', async () => {
  const { list } = await openList('sha1')
  expect(await checkPassword(list, 'pässword')).toBe(2203)
  expect(await checkPassword({ ...list }, 'Pässword')).toBe(0)
  expect(await checkPassword(new Proxy(list, {}), 'pässword'.normalize('NFD'))).toBe(0)
  await expect(checkPassword(list, undefined)).rejects.toMatchObject(coded('BAD_KEY'))
  await expect(checkPassword('list', 'password')).rejects.toMatchObject(coded('BAD_OPTION'))
})

test('a value that is no count is an error', async () => {
  await server.app.blindkv.table('list').replace(rowsOf({ [sha1('a')]: 'red' }), { kind: 'values' })
  const { client, tamper } = await watchedClient(server.url)
  // A server can call any table a list of hashes. Its identifier is then not the table's.
  const real = await (await fetch(`${server.url}/v1/tables/list`)).json()
  tamper('manifest', () => Response.json({ ...real, kind: { name: 'passwords' } }))
  tamper('lookup', (pass, { body }) => {
    body.set(Buffer.from(manifestId(real), 'hex'))
    return pass()
  })
  await expect(checkPassword(client.table('list'), 'a')).rejects.toMatchObject(coded('BAD_VALUE'))
})

test('checkPassword hashes with NTLM where the table does', async () => {
  const { list } = await openList('ntlm')
  const counts = ['password', 'pä🔑', ''].map((each) => checkPassword(list, each))
  expect(await Promise.all(counts)).toEqual([9, 3, 0])
})

const CHECKS = {
  checkPassword: (list) => checkPassword(list, 'password'),
  checkCredentials: (list) => checkCredentials(list, username, password),
}

test.each([
  ['checkPassword', 'rows', '--format hibp'],
  ['checkPassword', 'credentials', "kind: 'passwords'"],
  ['checkCredentials', 'rows', '--format credentials'],
  ['checkCredentials', 'sha1', "kind: 'credentials'"],
])('%s refuses a table of %s, and sends no query', async (check, content, remedy) => {
  const { list, traffic } = await openList(content)
  const refused = { ...coded('WRONG_KIND'), message: expect.stringContaining(remedy) }
  await expect(CHECKS[check](list)).rejects.toMatchObject(refused)
  await expect(CHECKS[check](list)).rejects.toMatchObject(refused)
  expect(traffic()).toEqual(['manifest', 'manifest'])
})

test('one client follows a table through every kind of content', async () => {
  const { list } = await openList('sha1')
  const outcomes = []
  for (const content of ['sha1', 'ntlm', 'rows', 'sha1', 'credentials', 'ntlm']) {
    await fill(content)
    for (const check of Object.values(CHECKS)) {
      outcomes.push(await check(list).catch(({ code }) => code))
    }
  }
  const no = 'WRONG_KIND'
  expect(outcomes).toEqual([7, no, 9, no, no, no, 7, no, no, true, 9, no])
})
