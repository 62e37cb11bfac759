import { connect } from '@blindkv/client-wasm'
import { find } from './dom.ts'
import { mountPassword } from './password.ts'
import { mountSearch } from './search.ts'
import { mountTicker } from './ticker.ts'

// A client has one worker. Equality gets its own, or a lookup on the other engine would wait for
// the seconds in which it makes keys.
const bucket = await connect(location.origin)
const equality = await connect(location.origin)
mountTicker(find(document, '#ticker'), { bucket, equality })
mountPassword(find(document, '#password'), bucket)
mountSearch(find(document, '#search'), bucket)
