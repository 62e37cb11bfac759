import { startCli } from '../support/index.ts'

/** Runs the built command line to its end. */
export async function run(args: string[], input: string | Uint8Array = '', wrapper?: string[]) {
  const command = startCli(args, wrapper)
  command.child.stdin.on('error', () => {}).end(input)
  return { code: await command.exited, ...command.output }
}

export const csvOf = (rows: number, value: string) =>
  `key,value\n${Array.from({ length: rows }, (_, row) => `k${row},${value}\n`).join('')}`
