import { readFile } from 'node:fs/promises'
import type { Plugin } from 'esbuild'

/**
 * The SDK hands node-seal a compiled module. This cuts the loader's own ways to find one, a Node.js
 * import and a URL beside the script, which an app's bundler would follow and fail on.
 */
export const sealLoader: Plugin = {
  name: 'seal-loader',
  setup(build): void {
    build.onLoad({ filter: /node-seal[\\/]dist[\\/].*\.js$/ }, async ({ path }) => ({
      contents: (await readFile(path, 'utf8'))
        .replaceAll('if(ENVIRONMENT_IS_NODE)', 'if(false)')
        .replaceAll('import.meta.url', '"file:///"'),
    }))
  },
}
