import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { run, whileServing } from './shell.ts'

/** Imports `apple` (red) and `banana` (yellow) under each name, and serves them while `use` runs. */
export async function whileServingFruit(
  folder: string,
  cli: string[],
  engineByTable: Record<string, string>,
  use: (url: string) => Promise<unknown>,
) {
  writeFileSync(join(folder, 'fruit.csv'), 'name,colour\napple,red\nbanana,yellow\n')
  for (const [table, engine] of Object.entries(engineByTable)) {
    await run(folder, [
      ...cli,
      'import',
      table,
      'fruit.csv',
      '--value',
      'colour',
      '--engine',
      engine,
    ])
  }
  await whileServing(
    folder,
    [...cli, 'serve', '--port', '0', '--rate-limit', '0', '--cors', '*'],
    use,
  )
}
