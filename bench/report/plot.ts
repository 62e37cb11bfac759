import { formatNumber } from './figures.ts'

export interface Bar {
  readonly name: string
  readonly milliseconds: number
}

const TITLE = 'Server time for one lookup, on one thread of one machine'
const LEFT = 190
const LONGEST = 420
const ROW = 26

const asText = (text: string): string =>
  text.replace(/[&<]/g, (character) => `&#${character.charCodeAt(0)};`)

/** Each group has a heading and a scale of its own. Its first bar is ours. */
export function plotBars(groups: readonly (readonly [string, readonly Bar[]])[]): string {
  let y = 24
  const lines = groups.flatMap(([heading, bars]) => {
    const slowest = Math.max(...bars.map((bar) => bar.milliseconds))
    y += 1.5 * ROW
    const top = `<text x="16" y="${y}" font-weight="bold">${asText(heading)}</text>`
    const rows = bars.map(({ name, milliseconds }, index) => {
      const width = Math.round((LONGEST * milliseconds) / slowest)
      y += ROW
      return `<text x="${LEFT - 10}" y="${y}" text-anchor="end">${asText(name)}</text><rect x="${LEFT}" y="${y - 13}" width="${width}" height="17" fill="${index === 0 ? '#0b63ce' : '#aaa'}"/><text x="${LEFT + width + 8}" y="${y}">${formatNumber(milliseconds)} ms</text>`
    })
    return [top, ...rows]
  })
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 ${y + 20}" font-family="sans-serif" font-size="13" fill="#333" role="img">
<title>${TITLE}</title>
<rect width="100%" height="100%" fill="#fff"/>
<text x="16" y="26" font-size="15" font-weight="bold">${TITLE}</text>
${lines.join('\n')}
</svg>
`
}
