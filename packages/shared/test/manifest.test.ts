import { expect, test } from 'vitest'
import { FORMAT, PROTOCOL_VERSION, parseManifest } from '../src/index.ts'
import vectors from './vectors/engines.json' with { type: 'json' }

const [, { layout: bucket }, , { layout: equality }] = vectors.layouts
const [grid] = bucket.grids
const withGrid = (change) => ({ ...bucket, grids: [{ ...grid, ...change }] })
const parse = (layout) =>
  parseManifest({
    protocol: PROTOCOL_VERSION,
    ignoreCase: false,
    kind: { name: 'values' },
    access: { mode: 'public' },
    parts: { rows: layout },
  })

const bytes = { scan: 'bytes', plainBits: 8 }

test('takes no lattice parameters from the server', () => {
  expect(parse({ ...bucket, degree: 16, primes: [97] }).parts.rows).toEqual(bucket)
  expect(parse({ ...equality, plainModulus: 2 }).parts.rows).toEqual(equality)
})

test.each(
  Object.entries({
    "the other engine's preset": { ...equality, preset: 'bucket' },
    'an unknown preset': { ...bucket, preset: '__proto__' },
    'a short salt': { ...bucket, salt: '00' },
    'no shards': { ...bucket, shards: 0 },
    'no planes, in which any key would be absent': { ...equality, planes: 0 },
    'no grids, in which any key would be absent': { ...bucket, grids: [] },
    'too many grids': { ...bucket, grids: Array(FORMAT.bucket.maxClasses + 1).fill(grid) },
    'too many rows over all shards': withGrid({ rows: FORMAT.bucket.maxRows }),
    'too wide a band': withGrid({ rows: 1, columns: 4096, band: 4096 }),
    'no columns': withGrid({ columns: 0 }),
    'half a column': withGrid({ columns: 1.5 }),
    'empty buckets': withGrid({ depth: 0 }),
    'endless buckets': withGrid({ depth: 2 ** 31 }),
    'too many rows of bytes': withGrid({ ...bytes, rows: 200, columns: 128, band: 128 }),
    'a band that does not divide the columns': withGrid({ ...bytes, columns: 7, band: 2 }),
    'a byte scan of wider numbers': withGrid({ ...bytes, plainBits: 9 }),
    'a split that is no power of two': withGrid({ columns: 6, split: 3 }),
    'a split that does not divide a stored row': withGrid({ columns: 8, band: 4, split: 4 }),
    'deep buckets that are split': withGrid({ columns: 2, depth: 2, split: 2 }),
  }),
)('refuses a layout with %s', (_, layout) => {
  expect(() => parse(layout)).toThrow(expect.objectContaining({ code: 'BAD_MANIFEST' }))
})
