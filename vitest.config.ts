import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vitest/config'

const source = (path: string): string => fileURLToPath(new URL(path, import.meta.url))

// Tests import the sources. Worker threads and the CLI run from dist, so build first.
export default defineConfig({
  resolve: {
    alias: {
      '@blindkv/client-wasm': source('packages/client-wasm/src/node.ts'),
      '@blindkv/server': source('packages/server/src/index.ts'),
    },
  },
  test: {
    include: ['{packages/*,bench,examples,scripts}/test/**/*.test.ts'],
    maxWorkers: 2,
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
})
