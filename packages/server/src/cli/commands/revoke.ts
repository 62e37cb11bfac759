import type { Command } from 'commander'
import type { Revoked } from '../../access/grants.ts'
import { type AudienceFlags, addAudienceArguments, sendAudiences } from '../audiences.ts'

function report({ epoch, notGranted, openGroups }: Revoked): void {
  console.log(`Revoked as of epoch ${epoch}. Holders who should keep access need new grants.`)
  for (const key of notGranted) console.error(`${JSON.stringify(key)} had no grant of its own.`)
  for (const group of openGroups) {
    console.error(`Grants for the group ${group} still work: see \`blindkv group --remove\`.`)
  }
}

export function registerRevoke(program: Command): void {
  const command = program
    .command('revoke')
    .description('start an epoch in which every grant for these rows or groups is dead')
  addAudienceArguments(command).action(async (table, keys, flags: AudienceFlags) =>
    report(await sendAudiences<Revoked>(table, 'revocations', keys, flags)),
  )
}
