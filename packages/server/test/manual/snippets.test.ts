// Runs each snippet of docs/ as it is written, beside the files and tables that the docs speak of.
// A snippet that needs another file or variable gets it here, or in scene.ts.
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { here, ROOT, runAlone } from './alone.ts'

/** Output, formulas, diagrams and settings. The page's `html` is loaded by the browser tests. */
const NOT_PROGRAMS = ['', 'text', 'mermaid', 'json', 'jsonl', 'csv', 'yaml', 'conf', 'html']
/** deployment.test.ts runs these together. */
const DEPLOYED = ['nginx', 'systemd']
/** Builds, installs, tests and benchmarks, which this suite is run by or takes minutes beside. */
const TOOLING =
  /^(.*&& )?(npm (run|install)|cargo|go install|npx (vitest|playwright)|node packages)\b/m

const STOCKS = [
  'Symbol,Name,price',
  ...['AAPL', 'MSFT', 'NVDA', 'TSLA', '-5'].map((key) => `${key},${key} Inc,1`),
].join('\n')
const JSON_LINES = '{"key": "a", "value": "1"}\n{"key": "b", "value": "2"}\n'
const ARTICLES = [
  {
    id: 'a1',
    title: 'Volcanoes',
    body: 'They give geothermal heat.',
    year: 2004,
    topic: 'Geology',
  },
  { id: 'a2', title: 'Tides', body: 'The moon pulls the sea.', year: 1998, topic: 'Oceans' },
]
const FILES = {
  'stocks.csv': STOCKS,
  'listings.csv': STOCKS,
  'prices.csv': STOCKS,
  'numbers.csv': 'number,reason\n5550100,spam\n',
  'combos.txt': 'ann:hunter2\n',
  'pwnedpasswords.txt': 'F3BBBD66A63D4BF1747940578EC3D0103530E21D:17\n',
  'logo.png': 'not much of a picture',
  'files.csv': 'name,bytes\nlogo,none\n',
  'changes.jsonl': '{"key": "AAPL", "value": "212.40"}\n',
  'new-listings.csv': STOCKS,
  'nasdaq.csv': STOCKS,
  'nyse.csv.gz': gzipSync('Symbol,Name,price\nIBM,IBM Corp,1\n'),
  'ranges/F3BBB.txt': 'D66A63D4BF1747940578EC3D0103530E21D:17\n',
  'icons/small/logo.png': 'not much of a picture',
  'articles.jsonl': ARTICLES.map((article) => JSON.stringify(article)).join('\n'),
  'site/index.html': '<!doctype html><title>Iceland</title><p>A land of <b>volcanoes</b>.</p>',
  'parts/1.jsonl': JSON_LINES,
  'web/rows.jsonl.gz': gzipSync(JSON_LINES),
}
const TABLES = `
  blindkv import stocks stocks.csv
  blindkv import files files.csv
  blindkv import prices prices.csv --access grants
  blindkv import docs articles.jsonl --search title,body --filter year:number,topic --show title
  blindkv import leaks combos.txt --format credentials
  blindkv import passwords pwnedpasswords.txt --format hibp`

const snippets = readdirSync(join(ROOT, 'docs'))
  .filter((page) => page.endsWith('.md'))
  .flatMap((page) => {
    const text = readFileSync(join(ROOT, 'docs', page), 'utf8')
    return [...text.matchAll(/^ *```(\S*).*?\n(.*?)\n *```$/gms)].map((match) => ({
      place: `${page}:${text.slice(0, match.index).split('\n').length}`,
      language: match[1],
      code: match[2],
    }))
  })
  .filter(
    ({ language, code }) =>
      ![...NOT_PROGRAMS, ...DEPLOYED].includes(language) && !TOOLING.test(code),
  )

// Inside the checkout, so that packages resolve as they do for a reader.
mkdirSync(join(ROOT, 'test-results'), { recursive: true })
const folder = mkdtempSync(join(ROOT, 'test-results', 'snippets-'))
const fixtures = join(folder, 'fixtures')

async function runSnippet(name: string, language: string, code: string) {
  const cwd = join(folder, name)
  cpSync(fixtures, cwd, { recursive: true })
  // The server has a copy of the data, which leaves the usual folder to the snippet.
  const serve = /blindkv serve/.test(code)
    ? ''
    : 'cp -r blindkv-data served; blindkv serve --data served'
  if (language === 'sh') return runAlone(`${serve}\n${code.replace(/ &$/gm, '')}`, cwd)
  if (language === 'python') {
    writeFileSync(join(cwd, 'snippet.py'), code)
    const python = 'http_proxy=http://127.0.0.1:1 no_proxy= python3 snippet.py'
    return runAlone(`${serve}\nblindkv proxy\n[ "$(${python})" = 17 ]`, cwd)
  }
  expect(['ts', 'js'], 'a language that this test can run').toContain(language)
  writeFileSync(join(cwd, 'snippet.mts'), code)
  await runAlone(`${serve}\nnode "${here('scene.ts')}"`, cwd)
}

beforeAll(async () => {
  for (const [name, content] of Object.entries(FILES)) {
    mkdirSync(dirname(join(fixtures, name)), { recursive: true })
    writeFileSync(join(fixtures, name), content)
  }
  await runAlone(TABLES, fixtures)
})

afterAll(() => rmSync(folder, { recursive: true }))

test.each(snippets)('the snippet at $place runs', ({ place, language, code }) =>
  runSnippet(place.replace(':', '-'), language, code),
)

test('a snippet that is wrong fails', async () => {
  await expect(runSnippet('flag', 'sh', 'blindkv tables --colour\ntrue')).rejects.toThrow(/colour/)
  const { code } = snippets.find(({ code }) => code.includes('@fastify/jwt'))
  const open = code.replace(
    /authenticate: .*?\n {4}\),/s,
    'authenticate: ({ user }) => user !== undefined,',
  )
  await expect(runSnippet('open', 'ts', open)).rejects.toThrow(/a stranger was let in/)
})
