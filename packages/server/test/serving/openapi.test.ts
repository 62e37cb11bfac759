import { afterAll, expect, test } from 'vitest'
import { ADMIN_OPERATIONS, OPEN_OPERATIONS } from '../../src/http/operations.ts'
import { createServer } from '../../src/server.ts'
import { removeFolder, temporaryFolder } from '../support/index.ts'

const data = await temporaryFolder()
const app = await createServer({ data, threads: 1, adminToken: 'a token of some length' })
const { paths } = (await app.inject('/openapi.json')).json()
afterAll(() => app.close().then(() => removeFolder(data)))

test('every route is described, and nothing else', () => {
  const described = Object.values(paths).flatMap(Object.keys)
  expect(described).toHaveLength(Object.keys({ ...OPEN_OPERATIONS, ...ADMIN_OPERATIONS }).length)
  const served = app.printRoutes().match(/\b(GET|PUT|POST|DELETE)\b/g)
  expect(served.sort()).toEqual([...described, 'get'].map((method) => method.toUpperCase()).sort())
})

test('the routes that ask for the token are those described as asking', async () => {
  for (const [path, operations] of Object.entries(paths)) {
    for (const [method, { security }] of Object.entries(operations)) {
      const { statusCode } = await app.inject({
        method,
        url: path.replace(/[{}]/g, ''),
        // Each wrong token counts against its address.
        remoteAddress: `192.0.2.${Object.keys(paths).indexOf(path)}`,
      })
      expect(statusCode === 401, `${method} ${path}`).toBe(security !== undefined)
    }
  }
})

test('queries and manifests are described from their schemas', () => {
  const { get, put } = paths['/v1/tables/{table}']
  const query = ({ parameters }, name) => parameters.find((each) => each.name === name).schema
  expect(query(get, 'hold')).toEqual({ type: 'number', minimum: 0, maximum: 24 })
  expect(query(put, 'ignoreCase')).toEqual({ type: 'boolean' })
  expect(query(paths['/v1/tables/{table}/lookup'].post, 'part').default).toBe('rows')
  const { kind, parts } = get.responses[200].content['application/json'].schema.properties
  expect(kind.oneOf.map(({ properties }) => properties.name.enum[0])).toContain('passwords')
  expect(parts.required).toEqual(['rows'])
  expect(JSON.stringify(paths)).not.toContain('"required":[]')
})
