import { move, transferableSymbol, valueSymbol } from 'piscina'
import { failure } from '../errors.ts'
import { ownedBuffers } from './job.ts'
import { loadAddon } from './load.ts'
import type { AddonJob } from './pool.ts'

export default function run({ preset, name, args, lent }: AddonJob): unknown {
  const addon = loadAddon(preset)
  try {
    const value = { result: Reflect.apply(addon[name], addon, args), lent }
    return move({
      [transferableSymbol]: [...ownedBuffers(value)],
      [valueSymbol]: { value },
    } as never)
  } catch (error) {
    return failure(error)
  }
}
