import type { AccessMode } from '../store/types.ts'

const DESCRIPTIONS: Readonly<Record<AccessMode, string>> = {
  public: 'public: anyone who can guess a key can read its row (see --access)',
  'known-keys': 'known-keys: each guess at a key needs the server, which limits their rate',
  grants: 'grants: a row opens only with a token from `blindkv grant`',
}

/** For the summary of an import. */
export function describeAccess(mode: AccessMode): string {
  return DESCRIPTIONS[mode]
}
