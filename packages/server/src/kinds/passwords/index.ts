import type { KindNamed } from '@blindkv/shared'
import { HASH_DIGITS } from '@blindkv/shared'
import { latin1 } from '../../rows/chunk.ts'
import type { KindRules } from '../kind.ts'

export const passwords: KindRules<KindNamed<'passwords'>> = {
  ruleBrokenBy({ key, value }, { hash }, ignoreCase) {
    const digits = HASH_DIGITS[hash]
    // The SDK asks in upper case, which a table that ignores case stores in lower.
    const hex = ignoreCase ? /^[0-9a-f]*$/ : /^[0-9A-F]*$/
    if (key.length === digits && hex.test(latin1(key)) && /^\d+$/.test(latin1(value))) return
    const letters = ignoreCase ? '' : 'upper-case '
    return `a key is ${digits} ${letters}hex digits (${hash}) and its value is a count`
  },
}
