import { connect } from '@blindkv/client-wasm'

export async function lookUpApple(server) {
  const client = await connect(server)
  try {
    return await client.table('fruit').getText('apple')
  } catch (error) {
    return `${error.code}: ${error.message}`
  } finally {
    await client.close()
  }
}
