import { formatNumber } from './figures.ts'

/** Server times for 2^20 x 256 B, on one core of a machine that reads 1 GiB in 25 ms. */
const PEER_R_MILLISECONDS = 25
const PEER_MILLISECONDS = {
  'RisePIR-S (by key; 172 MB hint)': 34,
  'YPIR+SP (by index; 224 MiB)': 49,
  'InsPIRe (by index)': 70,
  'OnionPIRv2 (by index; 240 MiB)': 119,
  'FastPIR (by index)': 289,
  'SealPIR (by index)': 678,
  'Spiral (by index)': 980,
  'Blyss (by key)': 2276,
}

const OURS = 'blindkv (by key)'
const LEFT = 240
const TOP = 62
const ROW = 26
const PIXELS_A_DECADE = 140
const TICKS = [0.1, 1, 10, 100]

const xOf = (value: number): number =>
  Math.round(LEFT + PIXELS_A_DECADE * Math.log10(Math.max(value / TICKS[0], 1)))

/** Our headline time beside the peers', each as a multiple of its own machine's R. */
export function plotAgainstPeers(oursInR: number): string {
  const peers = Object.entries(PEER_MILLISECONDS).map(([name, milliseconds]) => ({
    name,
    value: milliseconds / PEER_R_MILLISECONDS,
  }))
  const points = [{ name: OURS, value: oursInR }, ...peers].sort((a, b) => a.value - b.value)
  const bottom = TOP + ROW * points.length
  const grid = TICKS.map(
    (tick) =>
      `<path d="M${xOf(tick)} ${TOP - 4}V${bottom}" stroke="#ddd"/><text x="${xOf(tick)}" y="${bottom + 16}" text-anchor="middle">${tick} R</text>`,
  )
  const rows = points.map(({ name, value }, index) => {
    const y = TOP + ROW * index + ROW / 2
    const style = name === OURS ? 'fill="#0b63ce" font-weight="bold"' : 'fill="#555"'
    return `<g ${style}><text x="${LEFT - 12}" y="${y + 4}" text-anchor="end">${name}</text><circle cx="${xOf(value)}" cy="${y}" r="5"/><text x="${xOf(value) + 10}" y="${y + 4}">${formatNumber(value)}</text></g>`
  })
  const title = 'Server time for one lookup in 2^20 rows of 256 bytes, on one thread'
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 ${bottom + 30}" font-family="sans-serif" font-size="13" fill="#555" role="img">
<title>${title}</title>
<rect width="100%" height="100%" fill="#fff"/>
<text x="16" y="24" font-size="15" font-weight="bold" fill="#111">${title}</text>
<text x="16" y="43">R is the time that one core takes to read 1 GiB. The peers were timed on another machine, in its own R.</text>
${[...grid, ...rows].join('\n')}
</svg>
`
}
