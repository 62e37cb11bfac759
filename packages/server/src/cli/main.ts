import { CommanderError } from 'commander'
import { createProgram } from './program.ts'

/** Node and commander would fail with 1, which `get` keeps for "absent". */
const FAILED = 2

process.on('uncaughtExceptionMonitor', () => {
  process.once('exit', () => {
    process.exitCode = FAILED
  })
})

process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  // A reader such as `head` may leave early.
  if (error.code === 'EPIPE') process.exit()
  console.error(`blindkv: cannot write the output: ${error.message}`)
  process.exit(FAILED)
})

try {
  await createProgram().parseAsync()
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : FAILED
  } else {
    const { name, code, message, stack } = error as NodeJS.ErrnoException
    if (name === 'BlindKvError') console.error(`blindkv: ${code}: ${message}`)
    else console.error(`blindkv: ${code ? message : stack}`)
    // Standard input may still be open, and would keep the process waiting.
    process.stderr.write('', () => process.exit(FAILED))
  }
}
