import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { normalizeKey } from '../src/index.ts'

test('128 marks in a row may come in any order, and more may not', () => {
  const marks = '\u0301\u0323'.repeat(64)
  expect(normalizeKey(`x${marks}y${marks}`, false)).toBe(`x${marks}y${marks}`.normalize('NFC'))
  expect(() => normalizeKey(`x${marks}\u0301`, false)).toThrow(/128 combining marks/)
  // Each half is in order, and the two meet where the check cuts the run.
  const halves = '\u0301'.repeat(1280) + '\u0323'.repeat(1280)
  expect(() => normalizeKey(halves, false)).toThrow(/128 combining marks/)
})

test('a stored key stays a key, however many marks it has', async () => {
  const mark = fc.constantFrom(...'\u0301\u0323\u0344\u0345\u0307\u0f73\u0bc6\u0bbe\u{1d165}')
  const marks = fc.string({ unit: mark, minLength: 100, maxLength: 600, size: 'max' })
  const property = fc.property(fc.constantFrom(...'aİǰΣ'), marks, (base, tail) => {
    const stored = (base + tail).normalize('NFC')
    expect(normalizeKey(stored, false)).toBe(stored)
    const folded = normalizeKey(stored, true)
    expect(() => normalizeKey(folded, true)).not.toThrow()
  })
  await fc.assert(property, { seed: 1 })
})

test('every character that normalising would move is a mark', () => {
  const moved = []
  for (let code = 0x80; code <= 0x1ffff; code += 1) {
    const character = String.fromCodePoint(code)
    // U+0345 sorts after every other mark.
    if (!`\u0345${character}`.normalize('NFD').startsWith('\u0345')) moved.push(character)
  }
  expect(moved.length).toBeGreaterThan(900)
  expect(moved.filter((character) => !/\p{Mark}/u.test(character))).toEqual([])
})
