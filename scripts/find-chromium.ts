import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'

export function findChromium(): string {
  const onPath = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, 'chromium'))
  const path = process.env.CHROMIUM_PATH ?? onPath.find((file) => existsSync(file))
  if (!path) throw new Error('Chromium was not found: put it on the path, or set CHROMIUM_PATH.')
  return path
}
