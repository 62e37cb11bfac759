import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import { decodeRows, encodeRows } from '../../src/rows/chunk.ts'
import { eavesdropper } from '../access/eavesdropper.ts'
import {
  numberedRows,
  removeFolder,
  spawnWorker,
  startNats,
  startServer,
  stopProcesses,
  temporaryFolder,
} from '../support/index.ts'

// One kind's folder is swapped for a kind with a second part, and nothing else is touched.
// The workers are processes of their own, which never hear of it.
vi.mock('../../src/kinds/credentials/index.ts', () => ({
  credentials: {
    async derive(stored) {
      const chunks = []
      for await (const chunk of stored) {
        const rows = [...decodeRows(chunk)]
        chunks.push(encodeRows(rows.map(({ key, value }) => ({ key: value, value: key }))))
      }
      return { parts: { 'by-value': { engine: 'bucket', chunks } } }
    },
  },
}))

afterAll(stopProcesses)

async function oneMachine(data: string) {
  return { data }
}

async function aCluster(folder: string) {
  const { url } = await startNats(folder)
  await Promise.all([0, 1].map((shard) => spawnWorker(url, shard, ['--data', folder])))
  return { nats: { url }, shards: 2 }
}

describe.each([oneMachine, aCluster].map((setUp) => [setUp.name, setUp]))('on %s', (_, setUp) => {
  test('a derived part answers beside the rows, and takes writes at its next build', async () => {
    const folder = await temporaryFolder()
    const options = await setUp(folder)
    let server = await startServer(options)
    onTestFinished(() =>
      server
        .close()
        .then(stopProcesses)
        .then(() => removeFolder(folder)),
    )
    const rows = numberedRows(3000)
    await server.table('t').replace(rows, { kind: 'credentials' })
    const read = async (...questions: [part: string, key: string][]) => {
      const { ask } = await eavesdropper(server.url, 't', 'bucket')
      const answers = await Promise.all(questions.map(([part, key]) => ask(Buffer.from(key), part)))
      return answers.map(({ sealed }) => sealed && Buffer.from(sealed).toString())
    }
    expect(await read(['rows', 'key 7'], ['by-value', 'value 7'])).toEqual(['value 7', 'key 7'])

    await server.table('t').put('new', 'late')
    expect(await read(['rows', 'new'], ['by-value', 'late'])).toEqual(['late', undefined])
    // A value this long outgrows the layout, so the table is built again.
    await server.table('t').put('long', 'x'.repeat(20_000))
    expect(await read(['by-value', 'late'])).toEqual(['new'])

    await server.close()
    server = await startServer(options)
    expect(await read(['by-value', 'value 2999'])).toEqual(['key 2999'])
    await expect(server.table('t').replace(rows, { access: 'grants' })).rejects.toMatchObject({
      code: 'WRONG_ACCESS_MODE',
    })
  })
})
