import type { KindNamed } from '@blindkv/shared'
import { latin1 } from '../../rows/chunk.ts'
import type { KindRules } from '../kind.ts'

export const credentials: KindRules<KindNamed<'credentials'>> = {
  ruleBrokenBy({ key, value }) {
    if (value.length === 0 && /^[0-9a-f]{64}$/.test(latin1(key))) return
    return 'a key is 64 lower-case hex digits and its value is empty'
  },
}
