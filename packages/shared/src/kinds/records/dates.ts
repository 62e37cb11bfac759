/** `Date.parse` differs between engines and time zones, so it is not used. */

import type { Field } from './index.ts'

type Day = readonly [year: number, month: number, day: number]

const MONTHS =
  'january february march april may june july august september october november december'.split(' ')
const MINUTE = 60_000
/** The calendar repeats after 400 years, which have this many milliseconds. */
const CYCLE = 146_097 * 24 * 60 * MINUTE

const PLAIN = /^(\d{4})-(\d\d)-(\d\d)(?:[T ]([01]\d|2[0-3]):([0-5]\d):([0-5]\d)Z?)?$/

const CLOCK =
  '(?<hour>\\d\\d?):(?<minute>[0-5]\\d)(?::(?<second>[0-5]\\d)(?:[.,](?<fraction>\\d+))?)?'
const HALF = '(?: ?(?<half>[ap])\\.?m\\.?)?'
const OFFSET = '(?<sign>[+-])(?<hours>[01]\\d|2[0-3])(?::?(?<minutes>[0-5]\\d))?'
const TIME = new RegExp(`(?:t|,? (?:at )?)${CLOCK}${HALF}(?: ?(?:z|utc|gmt))?(?: ?${OFFSET})?$`)

const WEEKDAY = /^(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\.?,? /
const [YEAR, DAY] = ['(?<year>\\d{4})', '(?<day>\\d\\d?)(?:st|nd|rd|th)?']
const [NAME, GAP] = ['(?<name>[a-z]{3,9})', '(?:\\.?,? |[-/.])?']
/** The spellings that have one reading. A month or a year alone means its first day. */
const DAYS = [
  `${YEAR}(?<mark>[-/.])(?<month>\\d\\d?)\\k<mark>${DAY}`,
  `${YEAR}(?<month>\\d\\d)(?<day>\\d\\d)`,
  `${YEAR}(?:-(?<month>\\d\\d))?`,
  `(?:${DAY}${GAP}(?:of )?)?${NAME}${GAP}${YEAR}`,
  `${NAME}${GAP}${DAY}(?:,? |[-/.,])${YEAR}`,
  `${YEAR}${GAP}${NAME}${GAP}${DAY}`,
].map((pattern) => new RegExp(`^${pattern}$`))
const YEAR_LAST = /^(\d\d?)([-/.]|\. )(\d\d?)\2(\d{4})$/
const SHORT_YEAR = /^\d\d?[-/. ](?:\d\d?|[a-z]{3})[-/. ]\d\d$/

function startOf([year, month, day]: Day): number {
  // Date.UTC takes the years below 100 for 1900 and on, and lets days run over into the next month.
  const start = Date.UTC(year + 400, month - 1, day)
  const isInMonth = day >= 1 && (day <= 28 || start < Date.UTC(year + 400, month, 1))
  if (isInMonth && month >= 1 && month <= 12) return start - CYCLE
  throw new RangeError('is a day that the calendar does not have')
}

function inOrder(first: number, second: number, year: number, order: Field['order']): Day {
  const shown = first > 12 ? 'dmy' : second > 12 ? 'mdy' : undefined
  if (!order && !shown && first !== second) {
    throw new RangeError('could have its day or its month first')
  }
  if (order && shown && order !== shown && Math.min(first, second) <= 12) {
    throw new RangeError(
      `does not have its ${order === 'dmy' ? 'day' : 'month'} first, as the column does`,
    )
  }
  return (order ?? shown) === 'mdy' ? [year, first, second] : [year, second, first]
}

function dayOf(text: string, order: Field['order']): Day | undefined {
  const [, first, , second, year] = YEAR_LAST.exec(text) ?? []
  if (year) return inOrder(Number(first), Number(second), Number(year), order)
  if (SHORT_YEAR.test(text)) throw new RangeError('has a year without its century')
  for (const pattern of DAYS) {
    const { year, name, month = 1, day = 1 } = pattern.exec(text)?.groups ?? {}
    if (!year) continue
    if (!name) return [Number(year), Number(month), Number(day)]
    const named = MONTHS.findIndex((month) => month.startsWith(name)) + 1
    return named ? [Number(year), named, Number(day)] : undefined
  }
}

/** From the start of the day in UTC. */
function millisecondsOf(time: Readonly<Record<string, string>>): number {
  const { hour, minute, second = 0, fraction = '', half, sign, hours = 0, minutes = 0 } = time
  if (Number(hour) > (half ? 12 : 23)) throw new RangeError('has an hour that no day has')
  const ofDay = half ? (Number(hour) % 12) + (half === 'p' ? 12 : 0) : Number(hour)
  const offset = (sign === '-' ? -1 : 1) * (60 * Number(hours) + Number(minutes))
  const rest = 1000 * Number(second) + Number(fraction.slice(0, 3).padEnd(3, '0'))
  return (60 * ofDay + Number(minute) - offset) * MINUTE + rest
}

/** Milliseconds since 1970, or undefined if the text is no date. With no zone, a time is in UTC. */
export function readDate(text: string, order: Field['order']): number | undefined {
  const plain = PLAIN.exec(text)
  if (plain) {
    const [, year, month, day, hour = 0, minute = 0, second = 0] = plain
    return startOf([+year, +month, +day]) + (60 * +hour + +minute) * MINUTE + 1000 * +second
  }
  const spelling = text.toLowerCase().replace(/\s+/g, ' ').replace(WEEKDAY, '')
  const time = TIME.exec(spelling)
  const day = dayOf(spelling.slice(0, time?.index), order)
  return day && startOf(day) + (time?.groups ? millisecondsOf(time.groups) : 0)
}
