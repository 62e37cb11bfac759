/** What a failed download leaves in place of the data. */
import { STATUS_CODES } from 'node:http'
import { BlindKvError } from '@blindkv/shared'
import { quote } from './text.ts'
import type { Input } from './types.ts'

const MARKUP = /^<(?:!doctype html|\?xml |(?:html|head|body|title|h1|center|!--)[\s\S]*<\/)/i
const STATUS_LINE = /^(?:(?:HTTP\S* )?[45]\d\d[: -]+[a-z]|error[: ])[^\r\n\t]*$/i
const PHRASES = Object.entries(STATUS_CODES).flatMap(([status, phrase]) =>
  Number(status) >= 400 ? [phrase?.toLowerCase()] : [],
)
const ERROR_MEMBER = /^(?:errors?|error_?(?:message|description)|message|detail|msg)$/i
const BESIDE_ERROR =
  /^(?:(?:status|error)?_?code|status|title|type|instance|success|ok|timestamp|path|request_?id|documentation_url)$/i

function isErrorObject(text: string): boolean {
  if (!text.startsWith('{')) return false
  try {
    const names = Object.keys(JSON.parse(text)).filter((name) => !BESIDE_ERROR.test(name))
    return names.length > 0 && names.every((name) => ERROR_MEMBER.test(name))
  } catch {
    return false
  }
}

export function refuseErrorPage(name: string, { start, isShort }: Input): void {
  const text = start.trim()
  const isMessage =
    isShort &&
    (STATUS_LINE.test(text) || PHRASES.includes(text.toLowerCase()) || isErrorObject(text))
  if (!isMessage && !MARKUP.test(text)) return
  const kind = isMessage ? 'an error message' : 'an HTML or XML page'
  throw new BlindKvError(
    'BAD_FILE',
    `${name} holds ${kind}, as a failed download does, and no rows: ${quote(text)}`,
  )
}
