export const LOOKUP_ERRORS = {
  BAD_KEY: { status: 400, meaning: 'The key is not well-formed text.' },
  BAD_QUERY: { status: 400, meaning: 'A query has the wrong length, or a residue out of range.' },
  BAD_EVALUATION_KEYS: {
    status: 400,
    meaning: 'A key upload has the wrong length, or a residue out of range.',
  },
  TOO_MANY_KEYS: { status: 413, meaning: 'One request asks for more keys than the limit.' },
  UNKNOWN_TABLE: { status: 404, meaning: 'There is no table of that name.' },
  STALE_MANIFEST: {
    status: 409,
    meaning: 'The table has a new layout. The SDK fetches it and asks again.',
  },
  UNKNOWN_EVALUATION_KEYS: {
    status: 410,
    meaning: 'The evaluation keys have expired. The SDK uploads them again.',
  },
  TABLE_TOO_LARGE: {
    status: 507,
    meaning: 'The table does not fit in memory, or in the largest layout.',
  },
  PROTOCOL_MISMATCH: { meaning: 'The server and the SDK differ in protocol. Upgrade the older.' },
  BAD_MANIFEST: { meaning: 'The server described the table in a way that this client refuses.' },
  BAD_REPLY: { meaning: 'The reply is damaged. It says nothing about whether the key exists.' },
  ABORTED: { meaning: 'The caller gave up.' },
  INTERNAL: { status: 500, meaning: 'A fault in blindkv or in the machine.' },
}
