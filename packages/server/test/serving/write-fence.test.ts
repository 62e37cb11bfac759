import { setImmediate as nextTurn } from 'node:timers/promises'
import { expect, test, vi } from 'vitest'
import { WriteFence } from '../../src/local/write-fence.ts'

const done = async () => {}
const fails = () => Promise.reject(new Error('failed'))

function fenced() {
  const table = {}
  return { table, fence: new WriteFence(table) }
}

test('a reply that has seen a write waits for the disk, and an earlier one does not', async () => {
  const { table, fence } = fenced()
  let stored: () => void
  const store = () => new Promise((resolve) => (stored = resolve))
  const writing = fence.guard({ commit: done, store, repair: fails })
  const released = vi.fn()
  const held = table.confirm(1).then(released)
  await table.confirm(0)
  await nextTurn()
  expect(released).not.toHaveBeenCalled()
  stored()
  await Promise.all([writing, held])
})

test('a write that the disk refuses fails, with every reply that saw it', async () => {
  const { table, fence } = fenced()
  const writing = fence.guard({ commit: done, store: fails, repair: async () => true })
  await Promise.all([
    expect(writing).rejects.toThrow('failed'),
    expect(table.confirm(1)).rejects.toMatchObject({ code: 'WRITE_UNDONE' }),
  ])
  await expect(table.confirm(2)).resolves.toBeUndefined()
})

test('a write that only the disk took stands, and no reply goes out without it', async () => {
  const { table, fence } = fenced()
  await fence.guard({ commit: fails, store: done, repair: fails })
  expect(fence.broken).toBe(true)
  await expect(table.confirm(0)).rejects.toMatchObject({ code: 'WRITE_UNDONE' })
})
