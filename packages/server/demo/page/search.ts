import { type Client, type Excerpt, excerpt, type Hit } from '@blindkv/client-wasm'
import { type Chapter, FACTBOOK_TABLE } from '../tables.ts'
import { element, find } from './dom.ts'
import { onSubmit } from './form.ts'
import type { Outcome } from './outcome.ts'
import { Panel } from './panel.ts'

type Result = Hit<Pick<Chapter, 'title'>>

/**
 * A search counts as 1 + `limit` lookups. At one in each pause, no typist reaches the server's
 * 1,200 a minute.
 */
const LIMIT = 5
const PAUSE_MILLISECONDS = 350
const EXCERPT_LENGTH = 280

function marked({ text, matches }: Excerpt): (Node | string)[] {
  const pieces = matches.flatMap(({ start, end }, index) => [
    text.slice(matches[index - 1]?.end ?? 0, start),
    element('mark', '', text.slice(start, end)),
  ])
  return [...pieces, text.slice(matches.at(-1)?.end ?? 0)]
}

function describeResults({ length }: readonly Result[]): Outcome {
  if (length === 0) {
    const content = [
      element('p', 'headline', 'No chapter has these words'),
      element('p', 'note', 'To the server, this looked like any other search.'),
    ]
    return { state: 'absent', content }
  }
  const content = [
    element('p', 'headline', length === 1 ? 'One chapter matches' : `The ${length} best chapters`),
    element('p', 'note', 'Choose a title to read from it. That is a private lookup too.'),
  ]
  return { state: 'found', content }
}

function describeChapter(title: string, passage: Excerpt | undefined): Outcome {
  if (!passage) {
    return { state: 'absent', content: [element('p', 'headline', `${title} has been removed`)] }
  }
  const content = [
    element('p', '', element('b', '', title)),
    element('p', 'passage', ...marked(passage)),
  ]
  return { state: 'found', content }
}

/** A first click may scroll the page or lengthen the list, and leave anything at all under the second. */
function dropSecondClicks(section: HTMLElement): void {
  let beganOnButton = false
  function filter(event: MouseEvent): void {
    const button = (event.target as Element).closest('button')
    if (event.detail <= 1) beganOnButton = section.contains(button)
    else if (beganOnButton) {
      event.preventDefault()
      event.stopPropagation()
    }
  }
  addEventListener('mousedown', filter, { capture: true })
  addEventListener('click', filter, { capture: true })
}

export function mountSearch(section: HTMLElement, client: Client): void {
  const panel = new Panel(section)
  const table = client.table(FACTBOOK_TABLE)
  const field = find<HTMLInputElement>(section, '.key')
  const list = find(section, '.results')
  let pause: ReturnType<typeof setTimeout> | undefined

  function read({ key, fields }: Result, words: string): void {
    panel.ask({
      table,
      async lookUp(options) {
        const chapter = await table.getJson<Chapter>(key, options)
        return chapter && excerpt(chapter.body, words, { prefix: true, length: EXCERPT_LENGTH })
      },
      describe: (passage) => describeChapter(fields.title, passage),
    })
  }

  function itemFor(result: Result, words: string): HTMLElement {
    const button = element('button', '', result.fields.title)
    button.setAttribute('type', 'button')
    button.addEventListener('click', () => {
      for (const each of list.querySelectorAll('button')) each.ariaCurrent = String(each === button)
      read(result, words)
    })
    return element('li', '', button)
  }

  function search(words: string, isTyped = false): void {
    clearTimeout(pause)
    list.inert = true
    panel.ask({
      table,
      isTyped,
      lookUp: (options) =>
        table.search<Result['fields']>(words, { ...options, limit: LIMIT, prefix: true }),
      describe: describeResults,
      onEnd(results = []) {
        list.replaceChildren(...results.map((result) => itemFor(result, words)))
        list.inert = false
      },
    })
  }

  onSubmit(section, search)
  dropSecondClicks(section)

  // The old titles stay until the new ones come, faded and out of reach.
  field.addEventListener('input', () => {
    clearTimeout(pause)
    list.inert = true
    panel.clear()
    if (field.value === '') list.replaceChildren()
    else pause = setTimeout(search, PAUSE_MILLISECONDS, field.value, true)
  })
}
