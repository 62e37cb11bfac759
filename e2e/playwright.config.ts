import { defineConfig } from '@playwright/test'
import { findChromium } from '../scripts/find-chromium.ts'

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
