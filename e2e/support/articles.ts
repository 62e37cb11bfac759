import { createServer } from '../../packages/server/src/index.ts'
import { ARTICLES, rowsOf } from '../../packages/server/test/records/corpus.ts'
import { VOLCANOES } from '../../packages/server/test/records/volcanoes.ts'
import { inScratchFolder } from './shell.ts'

/** A fixture: the URL of a server whose table `articles` can be searched. */
export const searchServer = [
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads dependencies from the pattern.
  ({}, use) =>
    inScratchFolder(async (data) => {
      const app = await createServer({ data, cors: ['*'], rateLimit: 0, threads: 1 })
      await app.blindkv.table('articles').replace(rowsOf(VOLCANOES), { kind: ARTICLES })
      await use(await app.listen({ host: '127.0.0.1', port: 0 }))
      await app.close()
    }),
  { scope: 'worker', timeout: 120_000 },
] as const
