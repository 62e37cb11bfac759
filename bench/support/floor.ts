import { type Grid, gridShape, sum } from '@blindkv/shared'
import type { TableSummary } from '../../packages/server/src/tables/service.ts'
import type { Yardsticks } from './context.ts'

/** For one key switch, and equally for one fold. */
const FFTS_A_STEP = 7
/** The key switches of a byte scan: once, and for each page of its width. */
const IMAGES = 128
const BLOCKS_A_PAGE = 8
/** Counted from the equality circuit: three rotations and two norms, and then a partition. */
const NTTS_TO_EXPAND = 710
const NTTS_A_PARTITION = 1460
const SLOTS = 32_768

function fftsOf(grid: Grid): number {
  const { scansBytes, candidates, firstRowLeaf, leaves } = gridShape(grid, 1)
  const folds = 2 * (candidates - 1) * grid.depth
  const hint = scansBytes ? IMAGES + 2 * candidates * grid.depth * BLOCKS_A_PAGE : 0
  return (
    FFTS_A_STEP * (leaves - 1 + firstRowLeaf + folds + hint) + 2 * (leaves + hint + 2 * grid.depth)
  )
}

/** One read of the table, and the transforms of its circuit at the speed of one in cache. */
export function floorMilliseconds(yardsticks: Yardsticks, table: TableSummary): number {
  const { layout, rows, memoryBytes } = table
  const fastest = (transform: string): number => {
    const times = Object.entries(yardsticks).filter(([name]) => name.includes(transform))
    return Math.min(...times.map(([, microseconds]) => microseconds)) / 1000
  }
  const reading = (memoryBytes / 2 ** 30) * yardsticks.readGibMilliseconds
  if (layout.engine === 'bucket')
    return reading + sum(layout.grids.map(fftsOf)) * fastest('Fft4096')
  const ntts = NTTS_TO_EXPAND + Math.ceil(rows / SLOTS) * NTTS_A_PARTITION
  return reading + ntts * fastest('Ntt32768')
}
