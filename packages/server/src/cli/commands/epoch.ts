import type { Command } from 'commander'
import type { NewEpoch } from '../../access/grants.ts'
import { tableRequest } from '../audiences.ts'
import { urlOption } from '../options.ts'

export function registerEpoch(program: Command): void {
  program
    .command('epoch')
    .description("start a grants table's next epoch now, which makes its writes visible")
    .argument('<table>')
    .addOption(urlOption())
    .action(async (table: string, { url }: { url: string }) => {
      const { epoch } = await tableRequest<NewEpoch>(url, 'POST', [table, 'epochs'])
      console.log(`Started epoch ${epoch}.`)
    })
}
