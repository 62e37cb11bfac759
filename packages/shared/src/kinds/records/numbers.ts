import type { Field } from './index.ts'

type Decimal = NonNullable<Field['decimal']>

const INTEGER = /^-?\d{1,15}$/
const WITH_POINT = /^-?\d{1,15}\.\d+$/

/** As East Asian keyboards type digits and signs. */
const FULL_WIDTH = /[\uff01-\uff5e\uffe5]/g
const CODES = 'USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|HKD|INR|BRL|MXN|SEK|NOK|DKK|PLN|CZK|ZAR'
const CURRENCY = new RegExp(`[A-Z]{0,2}\\$|[£¥\\u20a0-\\u20c0]|${CODES}|kr\\.?|zł|Kč`)
const SIGNED = /^(?:\((?<owed>.*)\)|(?<sign>[+-]?)(?<rest>.*?)(?<late>-?))$/
const SCALED = /^(?<digits>[\d.,' ]+?)(?:e(?<exponent>[+-]?\d{1,3}))? ?(?<percent>%?)$/i

/** Groups of three, or India's groups of two before the last. */
const grouped = (mark: string): string =>
  `[1-9]\\d{0,2}(?:${mark}\\d{3})+|[1-9]\\d?(?:${mark}\\d\\d)+${mark}\\d{3}`

const DIGITS: Readonly<Record<Decimal, RegExp>> = {
  '.': new RegExp(`^(?=\\.?\\d)(\\d*|${grouped("[,' ]")})(?:\\.(\\d*))?$`),
  ',': new RegExp(`^(?=,?\\d)(\\d*|${grouped("[.' ]")})(?:,(\\d+))?$`),
}
const NAMES: Readonly<Record<Decimal, string>> = { '.': 'point', ',': 'comma' }

/** The digits as JavaScript spells them, if they can be read with this decimal mark. */
function plainDigits(digits: string, decimal: Decimal): string | undefined {
  const [, whole, fraction = ''] = DIGITS[decimal].exec(digits) ?? []
  return whole === undefined ? undefined : `0${whole.replace(/\D/g, '')}.${fraction}`
}

function chooseDigits(digits: string, decimal?: Decimal): string | undefined {
  const readings = { '.': plainDigits(digits, '.'), ',': plainDigits(digits, ',') }
  const any = readings['.'] ?? readings[',']
  if (decimal && any && !readings[decimal]) {
    throw new RangeError(`does not fit the column's decimal ${NAMES[decimal]}`)
  }
  if (decimal) return readings[decimal]
  if (any === (readings[','] ?? any)) return any
  throw new RangeError('has a point or comma that could mark thousands or decimals')
}

/** Undefined if the text is no number. */
export function readNumber(text: string, decimal?: Decimal): number | undefined {
  if (INTEGER.test(text) || (decimal === '.' && WITH_POINT.test(text))) return Number(text) + 0
  const narrow = text.replace(FULL_WIDTH, (sign) => sign.normalize('NFKC'))
  const plain = narrow.replace(CURRENCY, '').replace(/\s/g, ' ').replace(/[−–]/g, '-')
  const { owed, sign, rest, late } = SIGNED.exec(plain.replaceAll('’', "'").trim())?.groups ?? {}
  const { digits, exponent, percent } = SCALED.exec((owed ?? rest).trim())?.groups ?? {}
  const chosen = digits && !(sign && late) && chooseDigits(digits, decimal)
  if (!chosen) return
  // Moving the exponent rounds once, so 1.1% is the same double as 0.011.
  const size = Number(`${chosen}e${Number(exponent ?? 0) - (percent ? 2 : 0)}`)
  if (!Number.isFinite(size)) throw new RangeError('is too large a number')
  const integer = exponent || percent ? undefined : /^(\d+)\.0*$/.exec(chosen)?.[1]
  if (integer && BigInt(integer) !== BigInt(size)) {
    throw new RangeError('is an integer too long to compare exactly, except as text')
  }
  return owed || late || sign === '-' ? 0 - size : size
}
