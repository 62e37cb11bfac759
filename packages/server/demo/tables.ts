// What the demo's server and its page agree on.

/** The same rows, once on each engine. */
export const TICKER_TABLES = { equality: 'tickers', bucket: 'tickers-bucket' } as const

/** Laid out for `checkPassword`, with a password's rank in the place of its count. */
export const PASSWORD_TABLE = 'breached-passwords'

/** The value of a ticker's row. */
export interface Quote {
  readonly name: string
  /** Simulated prices in dollars, the latest last. */
  readonly prices: readonly number[]
  /** When the latest price was set, in milliseconds since 1970. */
  readonly time: number
}

/** Searched by title and body. A result carries the title. */
export const FACTBOOK_TABLE = 'factbook'

/** The value of one of its rows. */
export interface Chapter {
  readonly title: string
  readonly body: string
}
