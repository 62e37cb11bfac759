// Places other than a page or a plain Node program, each with the SDK as it is built.
import { cpSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { chromium } from '@playwright/test'
import { build } from 'esbuild'
import { JSDOM } from 'jsdom'
import { launchOptions } from '../../scripts/chromium.ts'
import { BUILT_SDK, inScratchFolder, ROOT, run } from '../support/shell.ts'
import { expect, test } from './fixtures.ts'

/** Defines `lookUp(server, options)`, which gives a hit and a miss, or the error. */
const program = (sdk: string) => `
  import { connect } from '${sdk}'
  globalThis.lookUp = async (server, options) => {
    const client = await connect(server, options)
    const fruit = client.table('fruit')
    return Promise.all([fruit.getText('apple'), fruit.has('kiwi')])
      .then(String, (error) => error.code + ': ' + error.message)
      .finally(() => client.close())
  }`

async function bundled(extra: string, options) {
  const stdin = { contents: `${program('@blindkv/client-wasm')}\n${extra}`, resolveDir: ROOT }
  const settings = { stdin, bundle: true, write: false, tsconfigRaw: {}, logLevel: 'error' }
  return (await build({ ...settings, ...options })).outputFiles[0].text
}

const NEEDS_WASM_URL = /^WASM_UNAVAILABLE: .*set wasmUrl/

for (const type of ['module', 'classic']) {
  test(`a ${type} service worker looks up, and keeps its keys`, async ({
    page,
    context,
    site,
    server,
  }) => {
    site.files['/service.js'] = type === 'module' ? program('./index.js') : await bundled('', {})
    await page.goto(site.url)
    const [worker] = await Promise.all([
      context.waitForEvent('serviceworker'),
      page.evaluate(async (type) => {
        await navigator.serviceWorker.register('service.js', { type })
        await navigator.serviceWorker.ready
      }, type),
    ])
    const lookUp = (options) =>
      worker.evaluate(([server, options]) => lookUp(server, options), [server, options])
    if (type === 'classic') expect(await lookUp({})).toMatch(NEEDS_WASM_URL)
    const options = type === 'classic' ? { wasmUrl: '/seal.wasm' } : {}
    const uploads = []
    context.on('request', (request) => {
      if (request.method() === 'POST' && request.url().includes('/keys/')) uploads.push(request)
    })
    expect([await lookUp(options), await lookUp(options)]).toEqual(['red,false', 'red,false'])
    expect(uploads).toHaveLength(1)
  })
}

test("a Manifest V3 extension's background looks up", ({ server }) =>
  inScratchFolder(async (folder) => {
    const extension = join(folder, 'extension')
    for (const name of ['index.js', 'seal.wasm'])
      cpSync(join(BUILT_SDK, name), join(extension, name))
    const manifest = {
      manifest_version: 3,
      name: 'Fruit',
      version: '1',
      background: { service_worker: 'background.js', type: 'module' },
      content_security_policy: { extension_pages: "script-src 'self' 'wasm-unsafe-eval'" },
      host_permissions: [`${server}/*`],
    }
    writeFileSync(join(extension, 'manifest.json'), JSON.stringify(manifest))
    writeFileSync(join(extension, 'background.js'), program('./index.js'))
    const { args, ...options } = launchOptions()
    const context = await chromium.launchPersistentContext(join(folder, 'profile'), {
      ...options,
      args: [...args, `--disable-extensions-except=${extension}`, `--load-extension=${extension}`],
    })
    try {
      const worker = context.serviceWorkers()[0] ?? (await context.waitForEvent('serviceworker'))
      await expect.poll(() => worker.evaluate(() => typeof lookUp)).toBe('function')
      expect(await worker.evaluate((server) => lookUp(server), server)).toBe('red,false')
    } finally {
      await context.close()
    }
  }))

test("Vitest's jsdom environment looks up, with no option", ({ server }) =>
  inScratchFolder(async (folder) => {
    for (const name of ['dist', 'package.json']) {
      const installed = join(folder, 'node_modules/@blindkv/client-wasm', name)
      cpSync(join(BUILT_SDK, '..', name), installed, { recursive: true })
    }
    const check = `test('a lookup', async () => {
      expect(navigator.userAgent).toContain('jsdom')
      expect(await lookUp('${server}')).toBe('red,false')
    }, 60_000)`
    writeFileSync(join(folder, 'app.test.js'), `${program('@blindkv/client-wasm')}\n${check}`)
    const vitest = [join(ROOT, 'node_modules/.bin/vitest'), 'run', '--globals', '--no-color']
    expect(await run(folder, [...vitest, '--environment', 'jsdom'])).toContain('1 passed')
  }))

// Jest takes the entry for browsers, gives it its file's URL, and leaves `process` in the window.
test('the entry for browsers looks up in a jsdom window', async ({ server }) => {
  const { window } = new JSDOM('', { url: 'http://127.0.0.1', runScripts: 'outside-only' })
  const url = pathToFileURL(join(BUILT_SDK, 'index.js'))
  window.eval(await bundled('', { define: { 'import.meta.url': JSON.stringify(url) } }))
  expect(await window.lookUp(server).catch(String)).toContain('has no fetch')
  Object.assign(window, { process, fetch, Response, Headers, AbortController, AbortSignal })
  expect(window.Worker).toBeUndefined()
  expect(await window.lookUp(server)).toBe('red,false')
  window.close()
})

for (const [format, file] of [
  ['cjs', 'app.cjs'],
  ['esm', 'app.mjs'],
]) {
  test(`esbuild's ${format} bundle for Node needs only wasmUrl`, ({ server }) =>
    inScratchFolder(async (folder) => {
      const main = `lookUp('${server}', { wasmUrl: process.argv[2] }).then(console.log)`
      writeFileSync(join(folder, file), await bundled(main, { platform: 'node', format }))
      cpSync(join(BUILT_SDK, 'seal.wasm'), join(folder, 'copy.wasm'))
      expect(await run(folder, ['node', file])).toMatch(NEEDS_WASM_URL)
      expect(await run(folder, ['node', file, 'copy.wasm'])).toBe('red,false\n')
    }))
}
