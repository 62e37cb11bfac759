import { type Client, checkPassword } from '@blindkv/client-wasm'
import { PASSWORD_TABLE } from '../tables.ts'
import { element, find } from './dom.ts'
import { onSubmit } from './form.ts'
import type { Outcome } from './outcome.ts'
import { Panel } from './panel.ts'

function describe(rank: number): Outcome {
  if (rank === 0) {
    const content = [
      element('p', 'headline', 'Not in this list of breached passwords'),
      element('p', 'note', 'That does not make it safe: many more than these have leaked.'),
    ]
    return { state: 'absent', content }
  }
  const content = [
    element('p', 'figure alarm', 'Breached'),
    element('p', '', `Number ${rank.toLocaleString('en')} in the list, most frequent first`),
    element('p', 'note', 'Attackers try these first. Do not use it.'),
  ]
  return { state: 'found', content }
}

export function mountPassword(section: HTMLElement, client: Client): void {
  const panel = new Panel(section)
  const table = client.table(PASSWORD_TABLE)
  onSubmit(section, (password) =>
    panel.ask({ table, lookUp: (options) => checkPassword(table, password, options), describe }),
  )

  // A verdict does not name its password, so it must not stay beside another.
  const field = find<HTMLInputElement>(section, '.key')
  field.addEventListener('input', () => panel.clear())

  const reveal = find<HTMLInputElement>(section, '.reveal')
  reveal.addEventListener('change', () => {
    field.type = reveal.checked ? 'text' : 'password'
  })
}
