import { defineConfig } from '@playwright/test'
import { launchOptions } from '../scripts/chromium.ts'

export default defineConfig({
  testMatch: '**/*.spec.ts',
  outputDir: '../test-results',
  // Two lanes side by side, each of one worker, since the specs of a lane share installs and servers.
  workers: 2,
  projects: [
    { name: 'packaging', testDir: 'packaging', workers: 1 },
    { name: 'pages', testIgnore: 'packaging/**', workers: 1 },
  ],
  forbidOnly: true,
  timeout: 240_000,
  expect: { timeout: 60_000 },
  reporter: 'list',
  use: { launchOptions: launchOptions() },
})
