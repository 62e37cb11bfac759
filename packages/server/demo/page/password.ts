import { type Client, checkPassword } from '@blindkv/client-wasm'
import { PASSWORD_TABLE } from '../tables.ts'
import { element, find } from './dom.ts'
import { onSubmit } from './form.ts'
import { type Outcome, Panel } from './panel.ts'

function describe(rank: number): Outcome {
  if (rank === 0) {
    const content = [
      element('p', 'headline', 'Not among the common passwords'),
      element('p', 'note', 'That alone does not make it strong: the list holds about 50,000.'),
    ]
    return { state: 'absent', content }
  }
  const content = [
    element('p', '', element('b', '', 'A common password')),
    element('p', 'figure alarm', `Rank ${rank.toLocaleString('en')}`),
    element('p', 'note', 'Rank 1 is the most common. Attackers try all of these first.'),
  ]
  return { state: 'found', content }
}

export function mountPassword(section: HTMLElement, client: Client): void {
  const panel = new Panel<number>(section, 'password')
  const table = client.table(PASSWORD_TABLE)
  onSubmit(section, (text) => {
    // The list is in lower case, and a capital letter does not save a common password.
    const key = text.toLowerCase()
    panel.ask({ key, lookUp: (options) => checkPassword(table, key, options), describe })
  })

  const reveal = find<HTMLInputElement>(section, '.reveal')
  reveal.addEventListener('change', () => {
    find<HTMLInputElement>(section, '.key').type = reveal.checked ? 'text' : 'password'
  })
}
