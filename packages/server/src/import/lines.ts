import { forEachLine } from './text.ts'
import type { FormatReader } from './types.ts'

/** Each line is a key with an empty value, for tests of membership. */
export const readLines: FormatReader = (text, _options, sink) =>
  forEachLine(text, (content, line) => sink.row(line, content, ''))
