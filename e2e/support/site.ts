import { existsSync, readFileSync } from 'node:fs'
import { createServer, type ServerResponse } from 'node:http'
import { extname, join } from 'node:path'

const STRICT_POLICY = "script-src 'self' 'wasm-unsafe-eval'"

const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.wasm': 'application/wasm' }

export interface Site {
  url: string
  policy: string
  requested: string[]
  /** More files, by path. */
  files: Record<string, string | Uint8Array>
  /** Answers for paths, in place of their files. */
  overrides: Record<string, (response: ServerResponse) => void>
}

/** Serves a folder's files under the strict policy, while `use` runs. */
export async function whileHosting(folder: string, use: (site: Site) => Promise<unknown>) {
  const site: Site = { url: '', policy: STRICT_POLICY, requested: [], files: {}, overrides: {} }
  const server = createServer((request, response) => {
    const { pathname } = new URL(request.url, site.url)
    const path = pathname === '/' ? '/index.html' : pathname
    const file = join(folder, path)
    site.requested.push(pathname)
    response.setHeader('content-security-policy', site.policy)
    response.setHeader('content-type', TYPES[extname(file)] ?? 'text/plain')
    if (site.overrides[pathname]) site.overrides[pathname](response)
    else if (path in site.files) response.end(site.files[path])
    else if (existsSync(file)) response.end(readFileSync(file))
    else response.writeHead(404).end()
  })
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  site.url = `http://127.0.0.1:${server.address().port}`
  try {
    await use(site)
  } finally {
    server.closeAllConnections()
    server.close()
  }
}
