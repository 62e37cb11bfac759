import { execFileSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { cpus, loadavg, tmpdir, totalmem } from 'node:os'
import { join, resolve } from 'node:path'
import { Argument, Command } from 'commander'
import { loadAddon } from '../packages/server/src/addon/load.ts'
import { integer } from '../packages/server/src/cli/options.ts'
import { formatFigure, formatNumber, meetsTarget } from './report/figures.ts'
import { DEFAULT_SCENARIOS, SCENARIOS } from './scenarios/index.ts'
import { inRoot } from './support/blindkv.ts'
import type { Context, Figure, Yardsticks } from './support/context.ts'
import { closeClients } from './support/meter.ts'
import { stopPrograms } from './support/processes.ts'

interface Flags {
  readonly shrink: number
  readonly keep?: string
  readonly out: string
  readonly peers?: string
  readonly corpus?: string
}

function measureYardsticks(): Yardsticks {
  const args = ['run', '--quiet', '--release', '-p', 'blindkv-bench']
  const cwd = inRoot('packages/server/native')
  return JSON.parse(execFileSync('cargo', args, { cwd, encoding: 'utf8' }))
}

/** Prints each figure as it comes, and saves them all as `NAME.json`. */
async function runScenario(
  name: string,
  shared: Omit<Context, 'record'>,
  { shrink, out }: Flags,
  machine: object,
): Promise<void> {
  const [about, run] = SCENARIOS[name]
  console.log(`\n${name}: ${about}`)
  const figures: (Figure & { met?: boolean })[] = []
  const record: Context['record'] = (label, value, unit, details) => {
    const figure = { name: label, value, unit, ...details }
    figures.push({ ...figure, met: shrink === 1 ? meetsTarget(figure) : undefined })
    console.log(formatFigure(figure, shrink === 1))
  }
  const started = new Date()
  const [load] = loadavg()
  const error = await run({ ...shared, record }).catch((cause: Error) => cause.stack)
  await closeClients()
  await stopPrograms()
  const seconds = (Date.now() - started.getTime()) / 1000
  console.log(error ? `  FAILED: ${error}` : `  (${formatNumber(seconds)} s)`)
  if (error) process.exitCode = 1

  const { yardsticks } = shared
  const result = { name, started, seconds, shrink, machine, load, yardsticks, figures, error }
  writeFileSync(join(out, `${name}.json`), `${JSON.stringify(result, null, 2)}\n`)
}

async function main(names: string[], flags: Flags): Promise<void> {
  const folder = flags.keep ? resolve(flags.keep) : mkdtempSync(join(tmpdir(), 'blindkv-bench-'))
  for (const path of [folder, flags.out]) mkdirSync(path, { recursive: true })
  process.once('SIGINT', () => process.exit(130))
  process.once('exit', () => {
    void stopPrograms()
    if (!flags.keep) rmSync(folder, { recursive: true, force: true, maxRetries: 3 })
  })
  const machine = {
    cpu: cpus()[0].model,
    cores: cpus().length,
    memoryGib: Math.round(totalmem() / 2 ** 30),
    kernel: loadAddon().kernelName(),
    node: process.version,
  }
  const yardsticks = measureYardsticks()
  console.log(`${machine.cpu}, ${machine.cores} cores, ${machine.kernel} kernel`)
  for (const [name, value] of Object.entries(yardsticks)) {
    console.log(formatFigure({ name, value, unit: '' }, false))
  }
  if (flags.shrink > 1)
    console.log(`Sizes are 1/${flags.shrink} of those named: no target applies.`)
  const scaled = (full: number): number => Math.ceil(full / flags.shrink)
  const shared = {
    folder,
    scaled,
    out: flags.out,
    peersFile: flags.peers,
    corpusFile: flags.corpus,
  }
  for (const name of names) await runScenario(name, { ...shared, yardsticks }, flags, machine)
  console.log(`\nSaved in ${flags.out}`)
}

const listing = Object.entries(SCENARIOS).map(([name, [about]]) => `  ${name.padEnd(16)}${about}`)

await new Command('npm run bench --')
  .description('Times real server processes through HTTP, and checks every answer. Needs Linux.')
  .addArgument(
    new Argument('[scenario...]').choices(Object.keys(SCENARIOS)).default(DEFAULT_SCENARIOS),
  )
  .option('--shrink <n>', 'divide row counts and durations, for a quick check', integer(1, 1e6), 1)
  .option('--keep <dir>', 'keep the generated tables here, for later runs')
  .option('--peers <file>', 'a JSON list of { name, engine, command }, for the scenario `peers`')
  .option('--corpus <file>', 'JSON Lines with id, title and text, for the scenario `search`')
  .option('--out <dir>', 'for the JSON and the plot', inRoot('bench/results'))
  .addHelpText('after', `\nBy default: ${DEFAULT_SCENARIOS.join(' ')}\n\n${listing.join('\n')}`)
  .action(main)
  .parseAsync()
