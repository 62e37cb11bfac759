// npm runs this when the repository is installed from a git URL, which must then build itself.
// It also runs it for `npm install` and `npx` inside a checkout, where a build is not wanted.
import { existsSync } from 'node:fs'
import { join, sep } from 'node:path'
import { ROOT, run } from './run.js'

const isForAnotherProject = !join(process.env.INIT_CWD ?? ROOT, sep).startsWith(ROOT)
if (isForAnotherProject && !existsSync(join(ROOT, 'packages/server/dist/cli.js'))) {
  const parts = ['addon', 'client', 'server', 'types']
  run('npm', ['run', '--no-global', '--prefix', ROOT, 'build', ...parts])
}
