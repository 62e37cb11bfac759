import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import type { LaunchOptions } from '@playwright/test'

const DISABLED_FEATURES = [
  // Each new window would spend over a second of CPU time loading its address bar's popups.
  'WebUIOmniboxPopup',
  'WebUIOmniboxAimPopup',
  // This list replaces Playwright's, so it repeats the entries that keep Chromium off the network.
  'AimEnabled',
  'HttpsUpgrades',
  'MediaRouter',
  'NetworkTimeServiceQuerying',
  'OptimizationHints',
  'PreconnectToSearch',
]

function findChromium(): string {
  const onPath = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, 'chromium'))
  const path = process.env.CHROMIUM_PATH ?? onPath.find((file) => existsSync(file))
  if (!path) throw new Error('Chromium was not found: put it on the path, or set CHROMIUM_PATH.')
  return path
}

/** How tests and benchmarks start the browser. */
export function launchOptions(): LaunchOptions {
  return {
    executablePath: findChromium(),
    args: [`--disable-features=${DISABLED_FEATURES.join()}`],
  }
}
