import type { Command } from 'commander'
import type { SourceOptions } from '../../import/source.ts'
import { headerOption, type ServerFlags, urlOption } from '../options.ts'
import { addReadingOptions } from '../reading-options.ts'

interface WriteFlags extends ServerFlags {
  readonly file?: string
}

const load = (): Promise<typeof import('../run-writes.ts')> => import('../run-writes.ts')

export function registerWrites(program: Command): void {
  program
    .command('put')
    .description('store one row on a running server')
    .argument('<table>')
    .argument('<key>')
    .argument('[value]')
    .option('--file <file>', "take the value's bytes from a file; - for standard input")
    .addOption(urlOption())
    .addOption(headerOption())
    .action(async (table, key, text: string | undefined, flags: WriteFlags, command: Command) => {
      if ((text === undefined) === (flags.file === undefined)) {
        command.error('error: give either a value or --file')
      }
      const { readValue } = await import('../../import/source.ts')
      const value = flags.file === undefined ? text : await readValue(flags.file)
      await (await load()).sendWrites(flags, table, [{ key, value }])
    })

  program
    .command('delete')
    .description('delete rows on a running server, all at once')
    .argument('<table>')
    .argument('<key...>')
    .addOption(urlOption())
    .addOption(headerOption())
    .action(async (table: string, keys: string[], flags: WriteFlags) => {
      const writes = keys.map((key) => ({ key, delete: true }))
      await (await load()).sendWrites(flags, table, writes)
    })

  const batch = program
    .command('batch')
    .description('apply a file of puts and deletes on a running server, all or none')
    .argument('<table>')
    .argument(
      '<file...>',
      'rows of {"key", "value"} or {"key", "delete": true}; - for standard input',
    )
    .addOption(urlOption())
    .addOption(headerOption())
  addReadingOptions(batch).action(
    async (table: string, files: string[], flags: WriteFlags & SourceOptions) => {
      await (await load()).sendBatch(table, files, flags)
    },
  )

  program
    .command('refresh')
    .description('wait until searches on a running server see every write so far')
    .argument('<table>')
    .addOption(urlOption())
    .addOption(headerOption())
    .action(async (table: string, flags: ServerFlags) => {
      const { adminRequest, tablePath } = await import('../admin-client.ts')
      await adminRequest(flags, 'POST', tablePath(table, 'refresh'))
      console.log(`${table} is up to date.`)
    })
}
