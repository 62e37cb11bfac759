/** What planning a layout needs to know of a table's rules. */
export interface Census {
  keys: number
  extraCopies: number
  mostCopies: number
}

/** Keys are normalised. A grant opens the epoch given to `changeRules`, and later ones. */
export type RuleChange =
  | { kind: 'grant' | 'revoke'; keys: string[]; groups: string[] }
  | { kind: 'editGroup'; name: string; replace: boolean; add: string[]; remove: string[] }
  | { kind: 'deleteGroup'; name: string }

export interface RuleOutcome {
  /** Ratchet nodes for each granted key, then for each granted group. */
  grants: Uint8Array[]
  notGranted: string[]
  openGroups: string[]
  /** `CODE: text`. One bad change does not fail the others. */
  error?: string
}

export interface GroupSummary {
  name: string
  keys: number
}

export interface ChangedRules {
  rules: string
  census: Census
  groups: GroupSummary[]
  outcomes: RuleOutcome[]
}

/**
 * The addon's row encryption. Rows are `RowChunk`s, `rules` are base64, lengths are
 * `[value length, rows]`, and `beginEpoch` returns a `Handle`.
 */
export interface AccessAddon {
  oprfPublicKey(seed: Uint8Array): Uint8Array
  /** Blinded elements, end to end, to the evaluated ones and a proof. */
  blindEvaluate(seed: Uint8Array, blinded: Uint8Array): Uint8Array
  admitKnownKeys(seed: Uint8Array, written: Uint8Array): Uint8Array
  sealKnownKeys(seed: Uint8Array, stored: Uint8Array): Uint8Array
  revealKnownKeys(stored: Uint8Array): Uint8Array
  knownKeysLengths(stored: number[][]): number[][]

  /** `changes` is a list of `RuleChange` as JSON. */
  changeRules(rules: string, epoch: number, changes: string): ChangedRules
  nextWidths(widths: number[], stored: number[][]): number[]
  grantsLengths(census: Census, widths: number[], stored: number[][], shards: number): number[][]
  beginEpoch(rules: string, epoch: number, widths: number[], seed: Uint8Array): number
  sealEpoch(handle: number, stored: Uint8Array): Uint8Array
  /** The rows that follow the stored ones: marks for absent keys, and dummies. */
  finishEpoch(handle: number, shard: number, shards: number): Uint8Array
}
