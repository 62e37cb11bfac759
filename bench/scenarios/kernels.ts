import type { Scenario } from '../support/context.ts'
import { folderWith, nameOf, usualShape } from '../support/tables.ts'
import { timeSettings } from '../support/turns.ts'
import { equalityShape } from './equality.ts'

const FASTEST_FIRST = ['avx512', 'avx2', 'neon', 'portable']

export const kernels: Scenario = async (context) => {
  // The yardsticks time an NTT with each kernel that this CPU can run.
  const supported = FASTEST_FIRST.filter(
    (name) => `${name}Ntt4096Microseconds` in context.yardsticks,
  )
  const settings = supported.map((kernel) => ({ kernel }))
  for (const shape of [usualShape(context), equalityShape(context)]) {
    const data = await folderWith(context, shape)
    const times = await timeSettings(data, shape, settings, shape.engine ? 5 : 11)
    for (const [index, kernel] of supported.entries()) {
      const atMost = kernel === 'avx2' && index > 0 ? 3 * times[0] : undefined
      const note = `${(times[index] / times[0]).toFixed(1)}x ${supported[0]}`
      context.record(`${nameOf(shape)}, ${kernel}`, times[index], 'ms', { atMost, note })
    }
  }
}
