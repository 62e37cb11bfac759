import { ERRORS, PROTOCOL_NUMBER } from '@blindkv/shared'
import swagger from '@fastify/swagger'
import { toJsonSchema } from '@valibot/to-json-schema'
import type { FastifyInstance, FastifySchema } from 'fastify'
import * as v from 'valibot'
import { BINARY } from './context.ts'
import { ADMIN_OPERATIONS, OPEN_OPERATIONS, type Operation } from './operations.ts'

const codes = Object.entries(ERRORS).flatMap(([code, { status }]) => (status ? [code] : []))
const errorSchema = v.pipe(
  v.object({ code: v.picklist(codes), message: v.string() }),
  v.description('A coded error. 429 and 503 come with Retry-After.'),
)

function jsonSchema(schema: v.GenericSchema): object {
  return toJsonSchema(schema, {
    target: 'openapi-3.0',
    // A query's texts are described as the numbers and flags that they spell.
    typeMode: 'output',
    ignoreActions: ['check'],
    overrideSchema({ valibotSchema, jsonSchema }) {
      // Only Node code can give a value as bytes.
      if (valibotSchema.type === 'instance') return { type: 'string' }
      // OpenAPI 3.0 forbids an empty list here.
      if (jsonSchema.required?.length === 0) return { ...jsonSchema, required: undefined }
    },
  })
}

function body(json?: v.GenericSchema, bytes?: string): object {
  const content = {
    ...(json && { 'application/json': { schema: jsonSchema(json) } }),
    ...(bytes && { [BINARY]: { schema: { type: 'string', format: 'binary' } } }),
  }
  return { description: bytes, content }
}

function describe({ summary, params, query, json, bytes, result }: Operation): FastifySchema {
  const success = result
    ? { 200: typeof result === 'string' ? body(undefined, result) : jsonSchema(result) }
    : { 204: { type: 'null', description: 'Done' } }
  return {
    summary,
    params: params && jsonSchema(params),
    querystring: query && jsonSchema(query),
    body: (json || bytes) && body(json, bytes),
    response: { ...success, default: jsonSchema(errorSchema) },
  }
}

function schemaOf(route: string): FastifySchema {
  if (route in OPEN_OPERATIONS) return describe(OPEN_OPERATIONS[route])
  if (!(route in ADMIN_OPERATIONS)) return { hide: true }
  return { ...describe(ADMIN_OPERATIONS[route]), security: [{ adminToken: [] }] }
}

/** Describes the routes that are added after this call, at `/openapi.json`. */
export async function describeRoutes(app: FastifyInstance): Promise<void> {
  await app.register(swagger, {
    openapi: {
      info: { title: 'blindkv', version: String(PROTOCOL_NUMBER) },
      components: { securitySchemes: { adminToken: { type: 'http', scheme: 'bearer' } } },
    },
    transform({ route }) {
      const url = route.url.replace('/rows/*', '/rows/:key')
      return { url, schema: schemaOf(`${route.method} ${url}`) }
    },
  })
  app.get('/openapi.json', async () => app.swagger())
}
