import { movedOutcome } from './job.ts'
import { loadAddon } from './load.ts'
import type { AddonJob } from './pool.ts'

export default function run({ preset, name, args, lent }: AddonJob): unknown {
  const addon = loadAddon(preset)
  return movedOutcome(() => ({ result: Reflect.apply(addon[name], addon, args), lent }))
}
