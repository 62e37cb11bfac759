import { execFile } from 'node:child_process'
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { afterAll, expect, test } from 'vitest'
import { spawnServer, stopProcesses } from './support/index.ts'

const ROOT = fileURLToPath(new URL('../../..', import.meta.url))
const read = (file: string) => readFileSync(join(ROOT, file), 'utf8')
const blocks = [...read('README.md').matchAll(/^```(\w+)\n(.*?)\n```$/gms)]

// Inside the checkout, so that `npx blindkv` and the SDK resolve as they do for a reader.
mkdirSync(join(ROOT, 'test-results'), { recursive: true })
const cwd = mkdtempSync(join(ROOT, 'test-results', 'readme-'))
const run = async (program: string, ...args: string[]) =>
  (await promisify(execFile)(program, args, { cwd })).stdout.trim()

afterAll(async () => {
  await stopProcesses()
  rmSync(cwd, { recursive: true })
})

test("the README's commands and snippets do what it says", async () => {
  expect(blocks.map(([, language]) => language)).toEqual(['sh', 'console', 'js'])
  const [setUp, session, script] = blocks.map(([, , body]) => body.split('\n'))

  // Only the port differs, so that a server of the developer's own is left alone.
  expect(setUp.pop()).toBe('npx blindkv serve')
  await run('sh', '-ec', setUp.join('\n'))
  const { url } = await spawnServer(['--data', join(cwd, 'blindkv-data')])

  expect(await run('sh', '-c', `${session[0].slice('$ '.length)} --url ${url}`)).toBe(session[1])

  const code = script.join('\n').replace('http://127.0.0.1:8787', url)
  const promised = script.flatMap((line) => /\) \/\/ (.*)$/.exec(line)?.[1] ?? [])
  expect(await run(process.execPath, '--input-type=module', '-e', code)).toBe(promised.join('\n'))
})

test('every link and path in the manual leads to a file', () => {
  const docs = readdirSync(join(ROOT, 'docs')).filter((name) => name.endsWith('.md'))
  const missing = ['README.md', ...docs.map((name) => `docs/${name}`)].flatMap((page) => {
    const links = [...read(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)]
    const paths = [...read(page).matchAll(/`(packages\/[\w./-]+\.(?:ts|rs|json))`/g)]
    return [
      ...links.map(([, link]) => join(dirname(page), link)),
      ...paths.map(([, path]) => path),
    ].filter((path) => !existsSync(join(ROOT, path)))
  })
  expect(missing).toEqual([])
})
