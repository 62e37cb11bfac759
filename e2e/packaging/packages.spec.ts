import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { whileServingFruit } from '../support/fruit.ts'
import { inScratchFolder, install, ROOT, run } from '../support/shell.ts'
import { CLI, expect, test } from './fixtures.ts'

test.describe.configure({ timeout: 600_000 })

const TSC = [join(ROOT, 'node_modules/.bin/tsc'), '--strict', '--noEmit', '--module', 'nodenext']

function expectImportServeGet(project: string) {
  const cli = ['node', join(project, CLI)]
  return inScratchFolder((folder) =>
    whileServingFruit(folder, cli, { fruit: 'bucket' }, async (url) => {
      expect(await run(folder, [...cli, 'get', 'fruit', 'banana', '--url', url])).toBe('yellow\n')
    }),
  )
}

test('the installed command imports, serves and looks up', ({ serverProject }) =>
  expectImportServeGet(serverProject))

test('a CommonJS program can require the SDK', async ({ apps, server }) => {
  const program = `
    const { connect } = require('@blindkv/client-wasm')
    connect('${server}')
      .then((client) => client.table('fruit').getText('apple'))
      .then(console.log)`
  expect(await run(apps, ['node', '--input-type=commonjs', '-e', program])).toBe('red\n')
})

test('importing the SDK and connecting read no file and start no thread', async ({ apps }) => {
  const entry = join(apps, 'node_modules/@blindkv/client-wasm/dist/node.js')
  cpSync(entry, join(apps, 'alone/node.js'))
  const program = `
    import { createHook } from 'node:async_hooks'
    const { connect } = await import('./alone/node.js')
    const started = new Set()
    createHook({ init: (_, type) => started.add(type) }).enable()
    globalThis.fetch = () => started.add('fetch')
    const client = await connect('http://127.0.0.1')
    client.table('fruit')
    console.log([...started].join())`
  expect(await run(apps, ['node', '--input-type=module', '-e', program])).toBe('PROMISE\n')
})

test('the types are right, and need no other package', async ({ apps, tarballs }) => {
  for (const tarball of [tarballs.client, tarballs.server]) {
    expect(await run(apps, ['node_modules/.bin/publint', '--strict', tarball])).toContain(
      'All good',
    )
    const assets = ['--exclude-entrypoints', 'worker.js', 'seal.wasm']
    await run(apps, ['node_modules/.bin/attw', tarball, '--profile', 'esm-only', ...assets])
  }
  expect(await run(apps, [...TSC, 'types.ts'])).toBe('')
})

test("the server's types declare app.blindkv", async ({ serverProject }) => {
  const program = `
    import { blindkv } from '@blindkv/server'
    import Fastify from 'fastify'
    const app = Fastify().register(blindkv, { data: 'data' })
    app.blindkv.table('fruit').put('apple', 'red')
    // @ts-expect-error A key is not a number.
    app.blindkv.table('fruit').put(1, 'red')`
  writeFileSync(join(serverProject, 'app.mts'), program)
  const nodeTypes = ['--typeRoots', join(ROOT, 'node_modules/@types'), '--types', 'node']
  expect(await run(serverProject, [...TSC, ...nodeTypes, '--skipLibCheck', 'app.mts'])).toBe('')
})

test("the server's tarball holds the addon, and nothing under the GPL", async ({ tarballs }) => {
  const addonsIn = async (tarball) =>
    (await run('/', ['tar', '-tzf', tarball])).match(/.*\.node$/gm)
  expect(await addonsIn(tarballs.server)).toEqual([expect.stringMatching(/^package\/blindkv\./)])
  expect(await addonsIn(tarballs.addon)).toEqual(await addonsIn(tarballs.server))
})

test("without an addon of its own, the server uses its platform's package", ({
  tarballs,
  serverProject,
}) =>
  inScratchFolder(async (project) => {
    await run(project, ['cp', '-a', `${serverProject}/.`, '.'])
    await install(project, [tarballs.addon])
    await run(project, ['sh', '-c', 'rm node_modules/@blindkv/server/*.node'])
    await expectImportServeGet(project)
  }))

test('an addon that does not load is reported with its cause', ({ serverProject }) =>
  inScratchFolder(async (project) => {
    await run(project, ['cp', '-a', `${serverProject}/.`, '.'])
    await run(project, ['sh', '-c', 'truncate -s 0 node_modules/@blindkv/server/*.node'])
    await expect(expectImportServeGet(project)).rejects.toThrow(/does not load \(.*too short\)/)
  }))

test("the repository's own package needs what the server needs", () => {
  const read = (path) => JSON.parse(readFileSync(join(ROOT, path), 'utf8')).dependencies
  expect(read('package.json')).toEqual(read('packages/server/package.json'))
})

test('the server installs from a git URL', () =>
  inScratchFolder(async (folder) => {
    const [repository, project, target] = ['repository', 'project', 'target'].map((name) =>
      join(folder, name),
    )
    const files = await run(ROOT, ['git', 'ls-files', '-z', '-co', '--exclude-standard'])
    for (const file of files.split('\0').filter((file) => file && existsSync(join(ROOT, file)))) {
      cpSync(join(ROOT, file), join(repository, file))
    }
    const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.com']
    for (const args of [['init'], ['add', '.'], [...author, 'commit', '-m', 'Test']]) {
      await run(repository, ['git', ...args])
    }
    // The same sources were compiled minutes ago. Dated later than the clone, that work is reused.
    await run(folder, ['cp', '-R', join(ROOT, 'packages/server/native/target'), target])
    await run(target, ['find', '.', '-exec', 'touch', '-t', '209901010000', '{}', '+'])

    mkdirSync(project)
    await install(project, [`git+file://${repository}`], { CARGO_TARGET_DIR: target })
    await expectImportServeGet(project)
    const program = `
      const [server, client] = await Promise.all([import('blindkv'), import('blindkv/client')])
      console.log(typeof server.createServer, typeof client.connect)`
    expect(await run(project, ['node', '--input-type=module', '-e', program])).toBe(
      'function function\n',
    )
  }))
