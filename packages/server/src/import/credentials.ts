import { scrypt } from 'node:crypto'
import { CREDENTIAL_HASH, credentialInputs } from '@blindkv/shared'
import { forEachLine } from './text.ts'
import type { FormatReader, Text } from './types.ts'

/** Enough to keep every thread of libuv's pool busy. */
const HASHES_AT_ONCE = 64
const EXPORTED_ROW = /^\{"key":"([0-9a-f]{64})","value":""\}$/

interface Pair {
  readonly line: number
  readonly username: string
  readonly password: string
}

function keyOf(pair: Pair): Promise<string> {
  const { password, salt } = credentialInputs(pair.username, pair.password)
  const { dkLen, ...cost } = CREDENTIAL_HASH
  return new Promise((resolve, reject) =>
    scrypt(password, salt, dkLen, cost, (error, hash) =>
      error ? reject(error) : resolve(hash.toString('hex')),
    ),
  )
}

/** Lines of `username:password`. The key is a slow hash of the pair, and the value is empty. */
export const readCredentials: FormatReader = async ({ text }, { separator = ':' }, sink) => {
  const waiting: Pair[] = []

  async function hashWaiting(): Promise<void> {
    while (waiting.length > 0) {
      const pairs = waiting.splice(0, HASHES_AT_ONCE)
      const keys = await Promise.all(pairs.map(keyOf))
      for (const [index, { line }] of pairs.entries()) sink.row(line, keys[index], '')
    }
  }

  async function* paced(): Text {
    for await (const piece of text) {
      yield piece
      await hashWaiting()
    }
  }

  // No message quotes a line, since it holds a password.
  const lines = await forEachLine(paced(), sink, (content, line) => {
    const exported = EXPORTED_ROW.exec(content)
    if (exported) return sink.row(line, exported[1], '')
    const end = content.indexOf(separator)
    if (end === -1) {
      return sink.problem(line, `expected username${separator}password; see --separator`)
    }
    const [username, password] = [content.slice(0, end), content.slice(end + separator.length)]
    if (username.trim() === '' || password === '') sink.skipped(line, 'lines with an empty half')
    else waiting.push({ line, username, password })
  })
  await hashWaiting()
  return lines
}
