import type { Command } from 'commander'
import { listen } from '../listen.ts'
import { headerOption, integer, type ServerFlags, urlOption } from '../options.ts'

interface ProxyFlags extends ServerFlags {
  readonly port: number
}

export function registerProxy(program: Command): void {
  program
    .command('proxy')
    .description('make private lookups for programs on this machine, which ask in plain HTTP')
    .addOption(urlOption())
    .addOption(headerOption())
    .option('--port <port>', 'the port on 127.0.0.1; 0 picks a free one', integer(0, 65_535), 8789)
    .action(proxy)
}

async function proxy(flags: ProxyFlags): Promise<void> {
  const { connect } = await import('@blindkv/client-wasm')
  const { createProxy } = await import('../../proxy/app.ts')
  const { drainOnSignal } = await import('../drain.ts')
  const app = await createProxy(await connect(flags.url, { headers: flags.header }))
  const url = await listen(app, '127.0.0.1', flags.port)
  drainOnSignal(app.log, () => app.close())
  console.log(url)
}
