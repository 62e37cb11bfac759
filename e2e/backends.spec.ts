// The equality engine from a browser, against `blindkv serve` with each back end.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from '@playwright/test'
import { BUILT_CLI, BUILT_SDK, inScratchFolder, run, whileServing } from './support/shell.ts'
import { whileHosting } from './support/site.ts'

const ROWS = { AAPL: 'Apple', 東京: 'odd length!', empty: '', zeros: '\0'.repeat(301) }

async function lookUp([server, keys]) {
  const { connect } = await import('/index.js')
  const values = await (await connect(server)).table('rows').getMany(keys)
  return values.map((value) => value && new TextDecoder().decode(value))
}

// SEAL takes seconds for each key, and the engines' own tests give it every kind of value.
const KEYS = { simd: [...Object.keys(ROWS), 'absent'], seal: ['東京', 'absent'] }

for (const [backend, keys] of Object.entries(KEYS)) {
  test(`--backend ${backend} answers a browser`, ({ page }) =>
    inScratchFolder(async (folder) => {
      const lines = Object.entries(ROWS).map(([key, value]) => JSON.stringify({ key, value }))
      writeFileSync(join(folder, 'rows.jsonl'), lines.join('\n'))
      const source = ['rows.jsonl', '--key', 'key', '--value', 'value']
      await run(folder, [...BUILT_CLI, 'import', 'rows', ...source, '--engine', 'equality'])

      const serve = [...BUILT_CLI, 'serve', '--port', '0', '--cors', '*', '--backend', backend]
      await whileServing(folder, serve, (server) =>
        whileHosting(BUILT_SDK, async (site) => {
          site.files['/index.html'] = ''
          await page.goto(site.url)
          const upload = page.waitForRequest(`${server}/v1/keys/equality-${backend}`, {
            timeout: 0,
          })
          const [values] = await Promise.all([page.evaluate(lookUp, [server, keys]), upload])
          expect(values).toEqual(keys.map((key) => ROWS[key]))
        }),
      )
    }))
}
