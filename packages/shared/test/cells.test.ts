import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { readCell } from '../src/records.ts'

const reader = (type) => (value, spelling?) => readCell(value, { column: 'c', type, ...spelling })
const [text, number, date, ip] = ['text', 'number', 'date', 'ip'].map(reader)
const seeded = { seed: 1, numRuns: 100 }

test('text is folded, and a placeholder is text like any other', () => {
  const cells = [' Zürich  HB ', 'ZURICH HB', 'NA', 12, true, ' ', '', null, undefined]
  expect(cells.map((cell) => text(cell))).toEqual([
    ...['zurich hb', 'zurich hb', 'na', '12', 'true'],
    ...[null, null, null, null],
  ])
})

test.each(['', ' ', 'NA', 'n/a', '#N/A', 'NaN', 'NULL', 'None', '\\N', '-', '—', null])(
  '%j is an empty cell of the other types',
  (cell) => expect([number(cell), date(cell), ip(cell)]).toEqual([null, null, null]),
)

test('no type takes a list or an object', () => {
  for (const read of [text, number, date, ip]) {
    expect(() => read([1])).toThrow(/^is a list, not/)
    expect(() => read({})).toThrow(/^is an object, not/)
  }
})

test('any text gives a cell, or an error that does not quote it', async () => {
  const unit = fc.constantFrom(...'0123456789.,-/: e%$()T', 'Jan', '2020', '\n', '::')
  await fc.assert(
    fc.property(fc.string({ unit }), fc.constantFrom(number, date, ip), (cell, read) => {
      try {
        expect(read(cell)).not.toBeNaN()
      } catch (error) {
        expect(error).toBeInstanceOf(RangeError)
        expect(error.message).not.toMatch(/\d/)
      }
    }),
    { seed: 1, numRuns: 1000 },
  )
})

describe('numbers', () => {
  test.each([
    [' 42 ', 42],
    ['007', 7],
    ['-0', 0],
    ['+.5', 0.5],
    ['0.125', 0.125],
    ['0,125', 0.125],
    ['1234,567', 1234.567],
    ['1,234.5', 1234.5],
    ['1.234,5', 1234.5],
    ['1.234.567', 1234567],
    ['1\u202f234,5', 1234.5],
    ['1’234.50', 1234.5],
    ['12,34,567', 1234567],
    ['−3', -3],
    ['￥１２．５', 12.5],
    ['3-', -3],
    ['9.22E+10', 9.22e10],
    ['1,5e-3', 0.0015],
    ['-$1,200.00', -1200],
    ['$ (12.50)', -12.5],
    ['(€12,50)', -12.5],
    ['12,50 EUR', 12.5],
    ['1.1%', 0.011],
    ['9007199254740992', 2 ** 53],
    [1.234, 1.234],
  ])('%j is %d', (cell, expected) => expect(number(cell)).toBe(expected))

  test.each([
    ...['abc', '0x10', '1,23,4', '1 2', '1-2', '--1', '-1-', '(-1)', '$', '.', '1e', '5 kg'].map(
      (cell) => [cell, 'is not a number'],
    ),
    ...[true, Number.NaN, 1 / 0, 'Infinity', new Date(0)].map((cell) => [cell, 'is not a number']),
    ['1,234', 'thousands or decimals'],
    ['1.234', 'thousands or decimals'],
    ['9007199254740993', 'too long'],
    ['9,007,199,254,740,993.00', 'too long'],
    ['1e999', 'too large'],
  ])('%j is refused', (cell, reason) => expect(() => number(cell)).toThrow(reason))

  test("the column's decimal mark settles a doubt, and the other one is refused", () => {
    expect(['1,234', '1.234'].map((cell) => number(cell, { decimal: '.' }))).toEqual([1234, 1.234])
    expect(['1,234', '1.234'].map((cell) => number(cell, { decimal: ',' }))).toEqual([1.234, 1234])
    expect(() => number('1,5', { decimal: '.' })).toThrow('decimal point')
    expect(() => number('1.5', { decimal: ',' })).toThrow('decimal comma')
  })

  test.each([
    ['en-US', '.'],
    ['en-IN', '.'],
    ['de-CH', '.'],
    ['de-DE', ','],
    ['fr-FR', ','],
    ['sv-SE', ','],
    ['pt-BR', ','],
  ])('amounts are read as %s writes them', async (locale, decimal) => {
    const money = { style: 'currency', currency: 'EUR', currencySign: 'accounting' } as const
    const formats = [new Intl.NumberFormat(locale), new Intl.NumberFormat(locale, money)]
    await fc.assert(
      fc.property(fc.integer(), fc.constantFrom(...formats), (cents, { format }) => {
        expect(number(format(cents / 100), { decimal })).toBe(cents / 100)
      }),
      seeded,
    )
  })
})

describe('dates', () => {
  test.each([
    ...['2020-01-13', '2020/1/13', '20200113', '1/13/2020', '13/01/2020', '13.1.2020']
      .concat('13. 1. 2020', '13-Jan-2020', '13JAN2020', 'Jan. 13, 2020', '13th of January 2020')
      .concat('Monday, January 13th, 2020', '2020-Jan-13', '1/13/2020 12:00:00 AM')
      .map((cell) => [cell, '2020-01-13']),
    ['2020', '2020-01-01'],
    ['2020-09', '2020-09-01'],
    ['Sept 2020', '2020-09-01'],
    ['3/3/2020', '2020-03-03'],
    ['2000-02-29', '2000-02-29'],
    ['0050-01-01', '0050-01-01'],
    ['2020-01-13 09:30', '2020-01-13T09:30Z'],
    ['Jan 13, 2020 at 12:05 p.m.', '2020-01-13T12:05Z'],
    ['2020-01-13T01:00:00.123456+05:30', '2020-01-12T19:30:00.123Z'],
    ['2020-01-13 23:00:00-08', '2020-01-14T07:00Z'],
    ['Mon, 13 Jan 2020 10:00:00 GMT+0100', '2020-01-13T09:00Z'],
  ])('%j is %s', (cell, expected) => expect(date(cell)).toBe(Date.parse(expected)))

  test.each([
    ['1/2/2020', 'day or its month first'],
    ['01.02.2020', 'day or its month first'],
    ['1/13/20', 'century'],
    ...['2021-02-29', '1900-02-29', '2020-13-01', '2020-01-00', '31/4/2020', '13/13/2020'].map(
      (cell) => [cell, 'calendar'],
    ),
    ['2020-01-13 24:00', 'hour'],
    ['2020-01-13 13:00 pm', 'hour'],
    [1578873600, 'seconds or milliseconds'],
    ...['43843', 'soon', 'Foo 2020', '2020-01-13 10:00 CST', new Date(Number.NaN), true].map(
      (cell) => [cell, 'is not a date'],
    ),
  ])('%j is refused', (cell, reason) => expect(() => date(cell)).toThrow(reason))

  test("the column's order settles a doubt, and the other one is refused", () => {
    expect(date('1/2/2020', { order: 'dmy' })).toBe(Date.UTC(2020, 1, 1))
    expect(date('1/2/2020', { order: 'mdy' })).toBe(Date.UTC(2020, 0, 2))
    expect(() => date('1/13/2020', { order: 'dmy' })).toThrow('its day first')
  })

  test('a moment is the same in each of its usual spellings', async () => {
    const range = { min: new Date('1000-01-01'), max: new Date('9999-12-31'), noInvalidDate: true }
    const formats = Object.entries({ 'en-US': 'mdy', 'en-GB': 'dmy', 'de-DE': 'dmy' })
    await fc.assert(
      fc.property(fc.date(range), fc.constantFrom(...formats), (moment, [locale, order]) => {
        expect([date(moment), date(moment.toISOString())]).toEqual([+moment, +moment])
        moment.setUTCMilliseconds(0)
        expect(date(moment.toISOString().slice(0, 19))).toBe(+moment)
        expect(date(moment.toUTCString())).toBe(+moment)
        expect(date(moment.toLocaleString(locale, { timeZone: 'UTC' }), { order })).toBe(+moment)
      }),
      seeded,
    )
  })
})

describe('addresses', () => {
  test('they sort by their numbers, with IPv4 first', () => {
    const sorted = ['0.0.0.0', '9.255.0.1', '10.0.0.2', '10.0.0.10', '::', '::1', '9::', '10::']
    const cells = sorted.map((address) => ip(address))
    expect([...new Set(cells)].sort()).toEqual(cells)
  })

  test.each([
    ['2001:DB8::1', '2001:0db8:0:0:0:0:0:1'],
    ['::ffff:1.2.3.4', '1.2.3.4'],
    ['::ffff:102:304', '1.2.3.4'],
    ['::1.2.3.4', '::102:304'],
  ])('%s is %s', (one, other) => expect(ip(one)).toBe(ip(other)))

  test.each(['1.2.3', '1.2.3.256', '010.0.0.1', '::ffff:010.0.0.1', '10.0.0.0/8', 'fe80::1%a', 1])(
    '%j is refused',
    (cell) => expect(() => ip(cell)).toThrow('is not an IP address'),
  )
})
