/** A file as a reader sees it. */

import { posix } from 'node:path'
import { legacyHookDecode } from '@exodus/bytes/encoding.js'
import sniffEncoding from 'html-encoding-sniffer'
import { type PageText, textOfHtml } from './html.ts'
import { textOfMarkdown } from './markdown.ts'

const HTML = /\.(?:html?|xhtml)$/i
const MARKDOWN = /\.(?:md|markdown|mdown|mkd|mdx)$/i
/** What a site keeps beside its pages, and no visitor reads. */
const ASSET = /\.(?:css|[cm]?js|map|svg)$/i
/** Every reply has room for the longest. */
const LONGEST_TITLE = 256
/** The WHATWG's "binary data bytes". */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
const BINARY = /[\0-\x08\x0b\x0e-\x1a\x1c-\x1f]/
const SNIFFED_LENGTH = 1445

const tidy = (text: string): string => text.replace(/\s+/g, ' ').trim()

function textOf(path: string, text: string): PageText {
  if (HTML.test(path)) return textOfHtml(text)
  return MARKDOWN.test(path) ? textOfMarkdown(text) : { title: '', body: text }
}

/** An asset, or a file that is not text, has no columns. One that names no title has its own name for one. */
export function documentOf(path: string, bytes: Uint8Array): Partial<PageText> {
  if (ASSET.test(path)) return {}
  const encoding = HTML.test(path) ? sniffEncoding(bytes, { defaultEncoding: 'UTF-8' }) : 'utf-8'
  const text = legacyHookDecode(bytes, encoding)
  if (BINARY.test(text.slice(0, SNIFFED_LENGTH)) || text.startsWith('%PDF-')) return {}
  const { title, body } = textOf(path, text)
  const name = tidy(title) || posix.basename(path)
  return { title: name.slice(0, LONGEST_TITLE).toWellFormed(), body: tidy(body) }
}
