import { InvalidArgumentError, Option } from 'commander'

const DEFAULT_DATA = 'blindkv-data'
const DEFAULT_URL = 'http://127.0.0.1:8787'

export function dataOption(): Option {
  return new Option('--data <dir>', 'the data folder').default(DEFAULT_DATA)
}

function parseUrl(text: string): string {
  if (URL.canParse(text) && /^https?:$/.test(new URL(text).protocol)) return text
  throw new InvalidArgumentError('Give a URL that starts with http:// or https://.')
}

export function urlOption(): Option {
  return new Option('--url <url>', 'the server').argParser(parseUrl).default(DEFAULT_URL)
}

/** For commands that work on a data folder or, given `--url`, through a running server. */
export function optionalUrlOption(): Option {
  return new Option('--url <url>', 'a running server, in place of a data folder')
    .argParser(parseUrl)
    .conflicts('data')
}

/** A parser for an option that takes a whole number. */
export function integer(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text)
    throw new InvalidArgumentError(`Give a whole number from ${min} to ${max}.`)
  }
}
