import { Parser } from 'htmlparser2'

export interface PageText {
  /** Empty if the page names none. */
  readonly title: string
  readonly body: string
}

const setOf = (names: string): ReadonlySet<string> => new Set(names.split(' '))

const UNSEEN = setOf('script style template title noscript noembed noframes iframe svg datalist')
/** These may stand inside a word. Any other tag parts the words on its two sides. */
const INLINE = setOf(
  'a abbr b bdi bdo big cite code data del dfn em font i ins kbd mark q s samp small span strike strong sub time tt u var wbr',
)

/** The text that a browser shows, and the `<title>` or else the first `<h1>`. */
export function textOfHtml(html: string): PageText {
  const texts = { title: '', h1: '', body: '' }
  /** For each open element: whether it shows, and which title it is a part of. */
  const open: { readonly isSeen: boolean; readonly heading?: 'title' | 'h1' }[] = [{ isSeen: true }]
  const add = (text: string): void => {
    const { isSeen, heading } = open[open.length - 1]
    if (isSeen) texts.body += text
    if (heading === 'title' || (heading && isSeen)) texts[heading] += text
  }
  const parser = new Parser({
    ontext: add,
    onopentag(name, attributes) {
      if (!INLINE.has(name)) add(' ')
      const parent = open[open.length - 1]
      const isHidden = 'hidden' in attributes && attributes.hidden !== 'until-found'
      const isFirst = (name === 'title' || name === 'h1') && parent.isSeen && !texts[name]
      open.push({
        isSeen: parent.isSeen && !isHidden && !UNSEEN.has(name),
        heading: isFirst ? name : parent.heading,
      })
    },
    onclosetag(name) {
      if (open.length > 1) open.pop()
      if (!INLINE.has(name)) add(' ')
    },
  })
  parser.end(html)
  return { title: texts.title.trim() || texts.h1, body: texts.body }
}
