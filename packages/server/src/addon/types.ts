// `npm run build -- addon` makes generated.ts from the Rust in native/crates/addon.
import type * as generated from './generated.ts'

export type { Handle, Lookup, Plan } from './generated.ts'

export type Addon = Omit<typeof generated, '__napiBindingTarget'>
