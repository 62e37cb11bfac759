import { createServer, type RequestListener } from 'node:http'
import { onTestFinished } from 'vitest'

/** The URL of a server that stands where a proxy or an app would, for one test. */
export async function mock(listener: RequestListener) {
  const server = createServer(listener)
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => {
    server.closeAllConnections()
    server.close()
  })
  return `http://127.0.0.1:${server.address().port}`
}
