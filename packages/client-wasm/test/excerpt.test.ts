import { excerpt } from '@blindkv/client-wasm'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'

const marked = ({ text, matches }) => matches.map(({ start, end }) => text.slice(start, end))
const filler = (count: number) => 'and so on '.repeat(count)

test('cuts the stretch with the most distinct words, at the edges of words', async () => {
  const text = `${'Volcano. '.repeat(9)}${filler(40)}Geothermal\n heat feeds VOLCANOES, ${filler(40)}`
  const cut = await excerpt(text, 'volcano geothermal', { length: 80 })
  expect(marked(cut)).toEqual(['Geothermal', 'VOLCANOES'])
  expect(cut.text).toMatch(/^…(and |so |on )+Geothermal heat feeds VOLCANOES,( and| so| on)+…$/)
})

test('does not begin after an apostrophe', async () => {
  const { text } = await excerpt(`${filler(9)}El Salvador's capital ${filler(9)}`, 'capital', {
    length: 24,
  })
  expect(text).toMatch(/^…capital and/)
})

test('keeps markup as text, and begins at the start if nothing matches', async () => {
  const text = '<b onclick="x()">Café</b> & co'
  expect(await excerpt(text, 'cafe')).toEqual({ text, matches: [{ start: 17, end: 21 }] })
  expect(await excerpt(filler(9), 'cafe', { length: 12 })).toEqual({
    text: 'and so on…',
    matches: [],
  })
})

test('follows the language, and an unfinished last word', async () => {
  expect(marked(await excerpt('Die Häuser', 'haus', { language: 'german' }))).toEqual(['Häuser'])
  expect(marked(await excerpt('Still running', 'runni', { prefix: true }))).toEqual(['running'])
  await expect(excerpt('a', 'a', { language: 'latin' })).rejects.toThrow(/one of none, arabic/)
})

test('is never longer than asked, and marks only the word, wherever that is', async () => {
  const around = fc.string({ unit: fc.constantFrom(...'ab \n.é😀東'), maxLength: 300, size: 'max' })
  const holds = async (before: string, after: string, length: number) => {
    const cut = await excerpt(`${before} needle ${after}`, 'needles', { length })
    expect([cut.text.length <= length, cut.text.isWellFormed()]).toEqual([true, true])
    expect(marked(cut)).toEqual(['needle'])
  }
  await fc.assert(fc.property(around, around, fc.integer({ min: 8, max: 400 }), holds), {
    seed: 1,
  })
})
