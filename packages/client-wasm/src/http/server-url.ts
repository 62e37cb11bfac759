import { BlindKvError } from '@blindkv/shared'

/** The URL that requests are relative to, ending in a slash. */
export function parseServerUrl(url: string | URL): string {
  const base = globalThis.location?.href
  const parsed = url !== undefined && URL.canParse(url, base) ? new URL(url, base) : undefined
  if (!parsed || !/^https?:$/.test(parsed.protocol)) {
    throw new BlindKvError('BAD_OPTION', `the server's URL must be http or https, not "${url}"`)
  }
  if (parsed.username || parsed.password) {
    throw new BlindKvError('BAD_OPTION', "put credentials in headers, not in the server's URL")
  }
  return parsed.origin + parsed.pathname.replace(/\/?$/, '/')
}
