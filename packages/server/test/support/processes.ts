import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { fileURLToPath } from 'node:url'
import { ADMIN_TOKEN } from './server.ts'

const CLI = fileURLToPath(new URL('../../bin/blindkv.js', import.meta.url))
const running = new Set<ChildProcess>()

/** Starts a program and collects its output. */
export function startProcess([command, ...args]: string[], env: NodeJS.ProcessEnv = {}) {
  const child = spawn(command, args, { env: { ...process.env, ...env } })
  const output = { stdout: '', stderr: '' }
  child.stdout.on('data', (text) => (output.stdout += text))
  child.stderr.on('data', (text) => (output.stderr += text))
  running.add(child)
  const exited = once(child, 'close').then(([code]) => {
    running.delete(child)
    return code as number | null
  })
  return {
    child,
    output,
    exited,
    /** Resolves to the first match, and rejects if the program ends without one. */
    printed: (pattern: RegExp) =>
      new Promise<string>((resolve, reject) => {
        const check = () => {
          const match = pattern.exec(output.stdout) ?? pattern.exec(output.stderr)
          if (match) resolve(match[0])
        }
        child.stdout.on('data', check)
        child.stderr.on('data', check)
        check()
        exited.then(() => reject(new Error(`${args.join(' ')} ended: ${output.stderr}`)), reject)
      }),
    stop(signal: NodeJS.Signals = 'SIGTERM') {
      child.kill(signal)
      return exited
    },
  }
}

/** Runs the built CLI. `wrapper` is a command that goes in front, such as `ip netns exec`. */
export function startCli(args: string[], wrapper: string[] = []) {
  return startProcess([...wrapper, process.execPath, CLI, ...args], {
    BLINDKV_ADMIN_TOKEN: ADMIN_TOKEN,
  })
}

/** `blindkv serve` as a process of its own, once it can answer. Later flags win. */
export async function spawnServer(flags: string[], wrapper?: string[]) {
  const server = startCli(['serve', '--port', '0', '--rate-limit', '0', ...flags], wrapper)
  return { ...server, url: await server.printed(/^http:\S+(?=\n)/) }
}

/** For `afterAll`: ends what this test file started and left running. */
export async function stopProcesses() {
  const closing = [...running].map((child) => once(child, 'close'))
  for (const child of running) child.kill('SIGKILL')
  await Promise.all(closing)
}

export type TestProcess = ReturnType<typeof startProcess>
