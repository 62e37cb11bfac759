import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { defineConfig } from '@playwright/test'

function findChromium() {
  const onPath = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, 'chromium'))
  const path = process.env.CHROMIUM_PATH ?? onPath.find((file) => existsSync(file))
  if (!path) throw new Error('The tests need Chromium: put it on the path, or set CHROMIUM_PATH.')
  return path
}

export default defineConfig({
  testMatch: '**/*.spec.ts',
  outputDir: '../test-results',
  // Specs share servers, and one equality lookup fills two cores.
  workers: 1,
  forbidOnly: true,
  timeout: 240_000,
  expect: { timeout: 60_000 },
  reporter: 'list',
  use: { launchOptions: { executablePath: findChromium() } },
})
