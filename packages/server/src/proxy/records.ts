// Words and conditions come in the body, since URLs get logged. No refusal quotes them.
import type { FindOptions, SearchOptions } from '@blindkv/client-wasm'
import * as v from 'valibot'
import { parseJson } from '../http/json-body.ts'
import { badRequest } from './failures.ts'
import { type RawBody, type TableRoutes, takeRawBodies } from './route.ts'

/** The SDK checks these. */
const PAGE = { where: v.optional(v.unknown()), limit: v.optional(v.unknown()) }

const SEARCH = {
  words: v.string('words must be a string'),
  ...PAGE,
  prefix: v.optional(v.boolean('prefix must be true or false')),
}
const FIND = { ...PAGE, offset: v.optional(v.unknown()) }

/** A misspelt member is refused: without its `where`, a question would match too much. */
function questionIn<Question>(body: Buffer | undefined, members: v.ObjectEntries): Question {
  const names = Object.keys(members).join(', ')
  const shape = `the body must be a JSON object in UTF-8, whose members are ${names}`
  let json: unknown
  try {
    json = parseJson(body ?? Buffer.alloc(0))
  } catch {
    throw badRequest(shape)
  }
  if (Array.isArray(json)) throw badRequest(shape)
  const { success, output, issues } = v.safeParse(v.strictObject(members, shape), json)
  if (success) return output as Question
  throw badRequest(issues[0].message)
}

export const recordRoutes: TableRoutes = async (app, { tableOf }) => {
  takeRawBodies(app)

  app.post<RawBody>('/search', async (request) => {
    const { words, ...options } = questionIn<SearchOptions & { words: string }>(
      request.body,
      SEARCH,
    )
    return { hits: await tableOf(request).table.search(words, options) }
  })

  app.post<RawBody>('/find', async (request) =>
    tableOf(request).table.find(questionIn<FindOptions>(request.body, FIND)),
  )
}
