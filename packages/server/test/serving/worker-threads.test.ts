import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { expect, onTestFinished, test } from 'vitest'
import { removeFolder, temporaryFolder } from '../support/index.ts'

// In a process of its own, whose main thread never loads the addon, as under `vitest --pool=threads`.
test('servers run in one worker thread after another', async () => {
  const data = await temporaryFolder()
  onTestFinished(() => removeFolder(data))
  const entry = new URL('../../dist/index.js', import.meta.url).href
  const serve = `import(${JSON.stringify(entry)}).then(async ({ createServer }) => {
    const app = await createServer({ data: ${JSON.stringify(data)}, logger: false })
    await app.ready()
    await app.blindkv.loaded
    await app.blindkv.table('things').replace([{ key: 'a', value: 'b' }])
    await app.close()
    console.log('served')
  })`
  const program = `
    const { Worker } = require('node:worker_threads')
    const run = (left) =>
      left && new Worker(${JSON.stringify(serve)}, { eval: true }).on('exit', () => run(left - 1))
    run(4)`
  const { stdout } = await promisify(execFile)(process.execPath, ['-e', program])
  expect(stdout).toBe('served\n'.repeat(4))
})
