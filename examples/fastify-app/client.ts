import { connect } from '@blindkv/client-wasm'

const [medicine = 'insulin', app = 'http://127.0.0.1:3000'] = process.argv.slice(2)

// The app learns who is asking, but not about what.
const client = await connect(`${app}/private`, { headers: { 'x-session': 'reader-session' } })
const row = await client.table('stock').getJson<{ packs: number }>(medicine)
console.log(row === undefined ? 'Not stocked' : `Packs in stock: ${row.packs}`)
await client.close()
