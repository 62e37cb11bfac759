import { type Grid, gridShape, PRESETS, sum } from '@blindkv/shared'
import type { TableSummary } from '../../packages/server/src/tables/service.ts'
import type { Yardsticks } from './context.ts'

/** For one key switch, and equally for one fold. */
const FFTS_A_STEP = 7
/** A byte scan's images, and for each page of its width, the FFTs that gather its sums. */
const IMAGES = 64
const FFTS_A_PAGE = 49
/** Counted from the equality circuit: three rotations and two norms, and then a partition. */
const NTTS_TO_EXPAND = 710
const NTTS_A_PARTITION = 1460
const SLOTS = 32_768

function fftsOf(grid: Grid): number {
  const { scansBytes, candidates, split, firstRowLeaf, leaves, tree } = gridShape(grid, 1)
  const [cells, laneBits, images] = [candidates / split, Math.log2(split), scansBytes ? IMAGES : 0]
  const folds = 2 * (cells - 1 + laneBits) * grid.depth
  const clearing = Math.log2(PRESETS.bucket.degree / tree) + laneBits
  const steps = leaves - 1 + firstRowLeaf + clearing + folds + images
  const pages = scansBytes ? 2 * cells * grid.depth : 0
  return FFTS_A_STEP * steps + FFTS_A_PAGE * pages + 2 * (leaves + images + 2 * grid.depth)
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
