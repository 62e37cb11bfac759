/** Generated tables. Any row can be computed again, so any answer can be checked. */
import { createHash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { rename, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { AccessMode, Engine } from '@blindkv/shared'
import { openStore } from '../../packages/server/src/disk/store.ts'
import { createTableWriter } from '../../packages/server/src/disk/table-writer.ts'
import type { Context } from './context.ts'

const NOISE_CHARACTERS = 2 ** 20
const NOISE = createHash('shake128', { outputLength: NOISE_CHARACTERS }).digest('hex')

export interface Shape {
  readonly rows: number
  readonly valueBytes: number
  /** The length of one value in each 10,000. */
  readonly rareBytes?: number
  readonly engine?: Engine
  readonly access?: AccessMode
}

export function nameOf({ rows, valueBytes, rareBytes, engine, access }: Shape): string {
  return [engine ?? 'bucket', access, `${rows}x${valueBytes}`, rareBytes].filter(Boolean).join('-')
}

/** The table that most targets are set for. */
export function usualShape(context: Context, rows: number = 2 ** 20): Shape {
  return { rows: context.scaled(rows), valueBytes: 256 }
}

/** 256 bits. */
export const keyOf = (index: number): string => `${index}`.padStart(32, '0')

export function noise(seed: number, length: number): string {
  const start = (Math.imul(seed, 0x9e3779b1) >>> 0) % NOISE_CHARACTERS
  return NOISE.slice(start, start + length)
}

/** Each write gives a row a later generation, which its value names. */
export function valueFor(shape: Shape, index: number, generation = 0): string {
  const length = shape.rareBytes && index % 10_000 === 0 ? shape.rareBytes : shape.valueBytes
  const label = `${index}:${generation}:`.slice(0, length)
  return label + noise(index + generation, length - label.length)
}

/** Throws unless a value is the row's, and at least as new as `oldest`. */
export function checkValue(
  shape: Shape,
  index: number,
  text: string | undefined,
  oldest = 0,
): void {
  const generation = Number(/^\d+:(\d+):/.exec(text ?? '')?.[1] ?? 0)
  const expected = index < shape.rows ? valueFor(shape, index, generation) : undefined
  if (text === expected && generation >= oldest) return
  throw new Error(`wrong answer for row ${index} of ${nameOf(shape)}: ${text?.slice(0, 40)}`)
}

/** A data folder that holds these tables, made once. */
export async function folderWith(context: Context, ...shapes: Shape[]): Promise<string> {
  const names = createHash('sha256').update(shapes.map(nameOf).join()).digest('hex')
  const data = join(context.folder, `${nameOf(shapes[0])}-${names.slice(0, 8)}`)
  const store = await openStore(data)
  await store.load()
  for (const shape of shapes.filter((shape) => !store.table(nameOf(shape)))) {
    const { engine = 'bucket', access = 'public' } = shape
    const staged = store.stage()
    const writer = createTableWriter(staged, {
      engine,
      access,
      ignoreCase: false,
      kind: { name: 'values' },
    })
    for (let index = 0; index < shape.rows; index++) {
      writer.add(Buffer.from(keyOf(index)), Buffer.from(valueFor(shape, index)))
    }
    await writer.finish()
    await store.install(nameOf(shape), staged)
  }
  await store.close()
  return data
}

/** Lines joined into pieces that are worth a write. */
export function* inPieces(count: number, line: (index: number) => string): Generator<string> {
  for (let start = 0; start < count; start += 4096) {
    const length = Math.min(4096, count - start)
    yield Array.from({ length }, (_, offset) => line(start + offset)).join('')
  }
}

const LINES = {
  csv: (key: string, value: string) => `${key},${value}\n`,
  'quoted.csv': (key: string, value: string) => `"${key}","${value}"\n`,
  jsonl: (key: string, value: string) => `${JSON.stringify({ key, value })}\n`,
}
export type FileKind = keyof typeof LINES

/** The table as a file with the columns `key` and `value`, in scattered order. Made once. */
export async function fileWith(context: Context, shape: Shape, kind: FileKind): Promise<string> {
  const file = join(context.folder, `${shape.rows}x${shape.valueBytes}.${kind}`)
  if (existsSync(file)) return file
  function* text(): Generator<string> {
    if (kind !== 'jsonl') yield 'key,value\n'
    yield* inPieces(shape.rows, (position) => {
      // A prime stride visits each row once.
      const index = (position * 999_999_937) % shape.rows
      return LINES[kind](keyOf(index), valueFor(shape, index))
    })
  }
  await writeFile(`${file}.partial`, text(), { flush: true })
  await rename(`${file}.partial`, file)
  return file
}
