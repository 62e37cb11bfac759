import MarkdownIt from 'markdown-it'
import { type PageText, textOfHtml } from './html.ts'

/** YAML between dashes, or TOML between pluses. */
const FRONT_MATTER = /^(---|\+\+\+)[ \t]*\r?\n(?!\r?\n)(?:[\s\S]*?\n)??\1[ \t]*(?:\r?\n|$)/
const TITLE = /^title *[:=] *(?:"(.*)"|'(.*)'|([^\s|>].*))/m
const TABLE_RULE = /^(?=.*\|)[ |:-]+$/

// Two things can be far longer as HTML: a table, whose short rows are filled up, and a long address
// that many links refer to. So tables are read as lines of text, and addresses are left out.
const markdown = new MarkdownIt({ html: true }).disable('table')
markdown.renderer.rules.link_open = () => '<a>'
markdown.renderer.rules.image = () => ' '
markdown.renderer.rules.text = (tokens, at) => {
  const { content } = tokens[at]
  return TABLE_RULE.test(content) ? ' ' : markdown.utils.escapeHtml(content.replaceAll('|', ' '))
}

/** The title is the front matter's, or else the first heading of the top level. */
export function textOfMarkdown(source: string): PageText {
  const frontMatter = FRONT_MATTER.exec(source)?.[0] ?? ''
  const { title, body } = textOfHtml(markdown.render(source.slice(frontMatter.length)))
  return { title: TITLE.exec(frontMatter)?.slice(1).join('') || title, body }
}
