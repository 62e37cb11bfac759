export const ACCESS_ERRORS = {
  ACCESS_DENIED: {
    meaning: 'No live grant for this key was given. It says nothing about whether the key exists.',
  },
  BAD_GRANT: { meaning: 'The grant is cut off or mistyped, or is not a grant.' },
  WRONG_ACCESS_MODE: {
    status: 409,
    meaning: 'The table was imported with another `--access` than this call needs.',
  },
  BAD_BLINDED_KEYS: {
    status: 400,
    meaning: 'A request to a `known-keys` table is not a list of ristretto255 elements.',
  },
  NOT_GRANTED: { status: 404, meaning: 'A revocation names nothing that has a live grant.' },
  UNKNOWN_GROUP: { status: 404, meaning: 'The table has no group of that name.' },
}
