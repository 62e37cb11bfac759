import type { Figure } from '../support/context.ts'

export const formatNumber = (value: number): string =>
  value.toLocaleString('en-US', { maximumSignificantDigits: 3 })

/** Undefined for a figure with no target. */
export function meetsTarget({ value, atMost, atLeast }: Figure): boolean | undefined {
  if (atMost !== undefined) return value <= atMost
  return atLeast === undefined ? undefined : value >= atLeast
}

/** Targets are for full size, so a scaled run is not `judged`. */
export function formatFigure(figure: Figure, judged: boolean): string {
  const { name, value, unit, atMost, atLeast, note = '' } = figure
  const bound = atMost ?? atLeast
  const target =
    bound === undefined ? '' : `${atMost === undefined ? '>=' : '<='} ${formatNumber(bound)}`
  const verdict = judged && target ? (meetsTarget(figure) ? 'met' : 'MISSED') : ''
  const cells = [
    name.padEnd(44),
    formatNumber(value).padStart(8),
    unit.padEnd(9),
    target.padEnd(10),
  ]
  return `  ${[...cells, verdict.padEnd(7), note].join(' ')}`.trimEnd()
}
