import { serve } from '../support/blindkv.ts'
import type { Scenario } from '../support/context.ts'
import { Meter } from '../support/meter.ts'
import { folderWith, nameOf, usualShape } from '../support/tables.ts'
import { equalityShape } from './equality.ts'

const FASTEST_FIRST = ['avx512', 'avx2', 'neon', 'portable']

export const kernels: Scenario = async (context) => {
  // The yardsticks time an NTT with each kernel that this CPU can run.
  const supported = FASTEST_FIRST.filter(
    (name) => `${name}Ntt4096Microseconds` in context.yardsticks,
  )
  let meter: Meter | undefined
  for (const shape of [usualShape(context, 2 ** 18), equalityShape(context)]) {
    const data = await folderWith(context, shape)
    const times = new Map<string, number>()
    for (const kernel of supported) {
      const server = await serve(data, { kernel })
      meter ??= new Meter(server)
      const { milliseconds } = await meter.timeLookups(server, shape, shape.engine ? 3 : 9)
      times.set(kernel, milliseconds)
      const widest = times.get('avx512')
      const atMost = kernel === 'avx2' && widest ? 3 * widest : undefined
      const ratio = milliseconds / (times.get(supported[0]) as number)
      const note = `${ratio.toFixed(1)}x ${supported[0]}`
      context.record(`${nameOf(shape)}, ${kernel}`, milliseconds, 'ms', { atMost, note })
      await server.program.stop()
    }
  }
}
