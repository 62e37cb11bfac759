import type { Command } from 'commander'
import { dataOption, optionalUrlOption } from '../options.ts'
import { openTarget } from '../targets/open-target.ts'
import type { TargetFlags } from '../targets/target.ts'

export function registerDrop(program: Command): void {
  program
    .command('drop')
    .description('delete a table')
    .argument('<table>')
    .addOption(dataOption())
    .addOption(optionalUrlOption())
    .action(async (table: string, flags: TargetFlags) => {
      await (await openTarget(flags)).drop(table)
      console.log(`Dropped ${table}.`)
    })
}
