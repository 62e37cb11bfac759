// The equality engine from a browser, against `blindkv serve` with each back end.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from '@playwright/test'
import { inScratchFolder, ROOT, run, whileServing } from './sdk/shell.ts'
import { whileHosting } from './sdk/site.ts'

const CLI = [process.execPath, join(ROOT, 'packages/server/bin/blindkv.js')]
const ROWS = { AAPL: 'Apple', 東京: 'odd length!', empty: '', zeros: '\0'.repeat(301) }

async function lookUp([server, keys]) {
  const { connect } = await import('/index.js')
  const values = await (await connect(server)).table('rows').getMany(keys)
  return values.map((value) => value && new TextDecoder().decode(value))
}

for (const backend of ['simd', 'seal']) {
  test(`--backend ${backend} answers a browser`, ({ page }) =>
    inScratchFolder(async (folder) => {
      test.slow()
      const lines = Object.entries(ROWS).map(([key, value]) => JSON.stringify({ key, value }))
      writeFileSync(join(folder, 'rows.jsonl'), lines.join('\n'))
      const source = ['rows.jsonl', '--key', 'key', '--value', 'value']
      await run(folder, [...CLI, 'import', 'rows', ...source, '--engine', 'equality'])

      const serve = [...CLI, 'serve', '--port', '0', '--cors', '*', '--backend', backend]
      await whileServing(folder, serve, (server) =>
        whileHosting(join(ROOT, 'packages/client-wasm/dist'), async (site) => {
          site.overrides['/'] = (response) => response.end()
          await page.goto(site.url)
          const upload = page.waitForRequest(`${server}/v1/keys/equality-${backend}`, {
            timeout: 0,
          })
          const keys = [...Object.keys(ROWS), 'absent']
          const [values] = await Promise.all([page.evaluate(lookUp, [server, keys]), upload])
          expect(values).toEqual([...Object.values(ROWS), undefined])
        }),
      )
    }))
}
