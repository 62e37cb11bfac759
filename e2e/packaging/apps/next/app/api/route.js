import { lookUpApple } from '../../../lookup.js'

export async function GET() {
  return new Response(await lookUpApple(process.env.BLINDKV_URL))
}
