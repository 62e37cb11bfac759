import type { Command } from 'commander'
import type { Granted } from '../../access/grants.ts'
import { type AudienceFlags, addAudienceArguments, sendAudiences } from '../audiences.ts'

export function registerGrant(program: Command): void {
  const command = program
    .command('grant')
    .description('print a token for each row or group of a grants table, in one new epoch')
  addAudienceArguments(command).action(async (table, keys, flags: AudienceFlags) => {
    const { grants } = await sendAudiences<Granted>(table, 'grants', keys, flags)
    console.log(grants.join('\n'))
  })
}
