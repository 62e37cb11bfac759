import { connect, excerpt } from '@blindkv/client-wasm'

export async function searchArticles(server, words) {
  const client = await connect(server)
  try {
    const [{ fields }] = await client.table('articles').search(words)
    const { text, matches } = await excerpt(fields.title, words)
    return text.slice(matches[0].start, matches[0].end)
  } finally {
    await client.close()
  }
}
