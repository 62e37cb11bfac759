import { connect } from 'node:net'
import { onTestFinished } from 'vitest'

/** A bare connection to a test's server, for a client that stalls. It reads only when told to. */
export function bareConnection(url: string) {
  const { hostname, port } = new URL(url)
  const socket = connect(Number(port), hostname).on('error', () => {})
  onTestFinished(() => void socket.destroy())
  const closed = new Promise((resolve) => socket.once('close', resolve))
  return {
    socket,
    /** Sends a request's head, and as much of its body as is given. */
    request(line: string, headers: Record<string, unknown> = {}, body: Uint8Array = Buffer.of()) {
      const fields = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`)
      socket.write(`${line} HTTP/1.1\r\nhost: test\r\n${fields.join('')}\r\n`)
      socket.write(body)
      return this
    },
    /** Keeps sending a byte, ten times a second. */
    trickle() {
      const timer = setInterval(() => socket.write('a'), 100)
      closed.then(() => clearInterval(timer))
      return this
    },
    /** All that the server sends before it closes the connection. */
    async untilClosed() {
      let received = ''
      socket.setEncoding('latin1').on('data', (text) => (received += text))
      await closed
      return received
    },
  }
}
