import { expect, onTestFinished, test, vi } from 'vitest'
import { Traffic } from '../../src/http/traffic/traffic.ts'
import { settingsOf } from '../../src/options.ts'

const MEBIBYTE = 2 ** 20
const KINDS = ['lookups bucket', 'lookups equality', 'keys bucket', 'keys equality', 'writes']

/** What many clients of every kind can hold at once. */
function flood(traffic: Traffic) {
  let held = 0
  for (const kind of KINDS) {
    const holder = () => ({ client: `${held}`, giveWay() {} })
    while (traffic.memory(kind).take(holder(), MEBIBYTE)) held += MEBIBYTE
  }
  return held
}

test.each([512, 1024, 4096, 16_384])('the default budgets fit a container of %i MiB', (limit) => {
  const reported = vi.spyOn(process, 'constrainedMemory').mockReturnValue(limit * MEBIBYTE)
  onTestFinished(() => reported.mockRestore())
  const { tableMemoryBytes, keyMemoryBytes, idleSeconds } = settingsOf({})
  const budgets = tableMemoryBytes + 2 * keyMemoryBytes + flood(new Traffic(idleSeconds))
  expect(budgets / MEBIBYTE).toBeLessThanOrEqual(limit - 224)
})
