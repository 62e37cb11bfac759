import { readFileSync } from 'node:fs'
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

type Header = [name: string, value: string]

/** How to reach a server. */
export interface ServerFlags {
  readonly url: string
  readonly header?: Header[]
}

function parseHeader(line: string): Header {
  const [, name, value] = /^([\w!#$%&'*+.^`|~-]+):([\t -~]*)$/.exec(line) ?? []
  if (name) return [name.toLowerCase(), value.trim()]
  throw new InvalidArgumentError('Give each header as "Name: value", in ASCII.')
}

/** Goes with each `--url`. A file keeps a secret out of the list of processes. */
export function headerOption(): Option {
  const description = '"Name: value" for each request, or @FILE of such lines; may be repeated'
  return new Option('--header <header>', description).argParser((text, earlier: Header[] = []) => {
    const lines = text.startsWith('@')
      ? (new TextDecoder().decode(readFileSync(text.slice(1))).match(/.+/g) ?? [])
      : [text]
    return [...earlier, ...lines.map(parseHeader)]
  })
}

/** A parser for an option that takes a whole number. */
export function integer(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text)
    throw new InvalidArgumentError(`Give a whole number from ${min} to ${max}.`)
  }
}
