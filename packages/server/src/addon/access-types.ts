export type { Census, GroupSummary, RuleOutcome } from './generated.ts'

/** Keys are normalised. A grant opens the epoch given to `changeRules`, and later ones. */
export type RuleChange =
  | { kind: 'grant' | 'revoke'; keys: string[]; groups: string[] }
  | { kind: 'editGroup'; name: string; replace: boolean; add: string[]; remove: string[] }
  | { kind: 'deleteGroup'; name: string }
