import { connect } from '@blindkv/client-wasm'
import { find } from './dom.ts'
import { mountPassword } from './password.ts'
import { mountTicker } from './ticker.ts'

const client = await connect(location.origin)
mountTicker(find(document, '#ticker'), client)
mountPassword(find(document, '#password'), client)
