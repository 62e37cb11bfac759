import format from './format.json' with { type: 'json' }
import type { Engine } from './presets.ts'

/** Constants of the wire and row formats. The addon compiles in the same JSON file. */
export const FORMAT = format

/** The longest value that a table accepts. Engines hold a little more, for row encryption. */
export function longestValue(engine: Engine): number {
  return FORMAT[engine].longestValue
}
