import { createHash } from 'node:crypto'
import type { Put } from '@blindkv/server'
import { dictionary } from '@zxcvbn-ts/language-common'

/** zxcvbn's list, which is in lower case with the most common first, keyed for `checkPassword`. */
export function commonPasswords(): Put[] {
  return dictionary['passwords-common'].map((password, index) => ({
    key: createHash('sha1').update(password).digest('hex').toUpperCase(),
    value: String(index + 1),
  }))
}
