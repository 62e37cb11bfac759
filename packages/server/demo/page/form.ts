import { find } from './dom.ts'

/** Calls `submit` with what was typed, or with the example that was chosen. */
export function onSubmit(section: HTMLElement, submit: (text: string) => void): void {
  const form = find<HTMLFormElement>(section, 'form')
  const field = find<HTMLInputElement>(form, '.key')
  form.addEventListener('submit', (event) => {
    event.preventDefault()
    submit(field.value)
  })
  for (const example of form.querySelectorAll('.examples button')) {
    example.addEventListener('click', () => {
      field.value = example.textContent
      form.requestSubmit()
    })
  }
  // Until now a press would have done nothing.
  for (const button of form.querySelectorAll('button')) button.disabled = false
}
