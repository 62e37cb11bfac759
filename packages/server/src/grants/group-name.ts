import { BlindKvError } from '@blindkv/shared'

export function checkGroupName(name: string): void {
  if (typeof name === 'string' && /^\w[\w.-]{0,63}$/.test(name)) return
  const rule = 'is 1 to 64 of A-Z, a-z, 0-9, _, . and -, and begins with no . or -'
  throw new BlindKvError('BAD_REQUEST', `a group's name ${rule}`)
}
