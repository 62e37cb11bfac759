import { expect, onTestFinished, test } from 'vitest'
import {
  numberedRows,
  recordingClient,
  removeFolder,
  startServer,
  temporaryFolder,
} from '../support/index.ts'

test('a table made for simd is served by SEAL after a restart, beside a bucket table', async () => {
  const data = await temporaryFolder()
  const simd = await startServer({ data })
  await simd.table('compared').replace(numberedRows(20), { engine: 'equality' })
  await simd.table('hashed').replace(numberedRows(20))
  await simd.close()
  const seal = await startServer({ data, backend: 'seal' })
  const { client, wire } = await recordingClient(seal.url)
  onTestFinished(async () => {
    await client.close()
    await seal.close()
    await removeFolder(data)
  })
  await seal.table('compared').put('key 3', 'changed')
  expect(await client.table('compared').getText('key 3')).toBe('changed')
  expect(wire.last('/keys/').path).toBe('/v1/keys/equality-seal')
  expect(await client.table('hashed').getText('key 3')).toBe('value 3')
})
