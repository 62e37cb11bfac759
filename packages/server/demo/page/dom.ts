export function find<Found extends Element = HTMLElement>(
  parent: ParentNode,
  selector: string,
): Found {
  const found = parent.querySelector<Found>(selector)
  if (!found) throw new Error(`the page has no ${selector}`)
  return found
}

/** Strings become text nodes, so nothing from a table is ever read as markup. */
export function element(
  tag: string,
  className: string,
  ...children: readonly (Node | string)[]
): HTMLElement {
  const made = document.createElement(tag)
  made.className = className
  made.append(...children)
  return made
}

export function fromTemplate(id: string): HTMLElement {
  const { content } = find<HTMLTemplateElement>(document, `template#${id}`)
  return document.importNode(find(content, '*'), true)
}
