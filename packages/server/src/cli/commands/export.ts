import type { Command } from 'commander'
import { dataOption, optionalUrlOption } from '../options.ts'
import type { TargetFlags } from '../targets/target.ts'

export function registerExport(program: Command): void {
  program
    .command('export')
    .description('write a table as JSON Lines, which `import --value value` reads back')
    .argument('<table>')
    .argument('[file]', 'zipped if it ends in .gz; - for standard output', '-')
    .addOption(dataOption())
    .addOption(optionalUrlOption())
    .action(async (table: string, file: string, flags: TargetFlags) => {
      const { runExport } = await import('../run-export.ts')
      await runExport(table, file, flags)
    })
}
