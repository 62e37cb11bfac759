import type { Command } from 'commander'
import { dataOption, headerOption, optionalUrlOption } from '../options.ts'
import { openTarget } from '../targets/index.ts'
import type { ListedTable, TargetFlags } from '../targets/target.ts'

const COLUMNS = ['name', 'rows', 'engine', 'access', 'ignoreCase', 'version', 'kind'] as const

const listed = (table: ListedTable): unknown =>
  Object.fromEntries(COLUMNS.map((column) => [column, table[column]]))

function asColumns(tables: readonly ListedTable[]): string {
  const rows = [
    COLUMNS,
    ...tables.map((table) =>
      COLUMNS.map((column) => `${{ ...table, kind: table.kind.name }[column]}`),
    ),
  ]
  const widths = COLUMNS.map((_, column) => Math.max(...rows.map((row) => row[column].length)))
  const padded = rows.map((row) => row.map((cell, column) => cell.padEnd(widths[column])))
  return padded.map((row) => row.join('  ').trimEnd()).join('\n')
}

export function registerTables(program: Command): void {
  program
    .command('tables')
    .description('list the tables')
    .addOption(dataOption())
    .addOption(optionalUrlOption())
    .addOption(headerOption())
    .option('--json', 'print a JSON array')
    .action(async (flags: TargetFlags & { json?: boolean }) => {
      const tables = await (await openTarget(flags)).tables((message) => {
        console.error(message)
        process.exitCode = 2
      })
      console.log(flags.json ? JSON.stringify(tables.map(listed)) : asColumns(tables))
    })

  program
    .command('export')
    .description('write a table as JSON Lines, which `import --value value` reads back')
    .argument('<table>')
    .argument('[file]', 'zipped if it ends in .gz; - for standard output', '-')
    .addOption(dataOption())
    .addOption(optionalUrlOption())
    .addOption(headerOption())
    .action(async (table: string, file: string, flags: TargetFlags) => {
      const { runExport } = await import('../run-export.ts')
      await runExport(table, file, flags)
    })

  program
    .command('drop')
    .description('delete a table')
    .argument('<table>')
    .addOption(dataOption())
    .addOption(optionalUrlOption())
    .addOption(headerOption())
    .action(async (table: string, flags: TargetFlags) => {
      await (await openTarget(flags)).drop(table)
      console.log(`Dropped ${table}.`)
    })
}
