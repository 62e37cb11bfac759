import { adminOperation, binary, INTEGER, list, object, operation, TEXT } from './operations.ts'

const TEXTS = list(TEXT)
const EPOCH = object({ epoch: INTEGER })
const AUDIENCES = { body: object({ keys: TEXTS, groups: TEXTS }, []) }

/** The OpenAPI description of the access routes. */
export const ACCESS_OPERATIONS = {
  evaluate: operation(
    'Evaluate the oblivious PRF of a known-keys table',
    binary('An evaluated element for each blinded one, then one proof'),
    { body: binary("The manifest's public key, then the blinded elements") },
  ),
  grant: adminOperation(
    'Give grants for rows and groups',
    object({ epoch: INTEGER, grants: TEXTS }),
    AUDIENCES,
  ),
  revoke: adminOperation(
    'Kill the grants for rows and groups',
    object({ epoch: INTEGER, notGranted: TEXTS, openGroups: TEXTS }),
    AUDIENCES,
  ),
  startEpoch: adminOperation('Start an epoch now', EPOCH),
  groups: adminOperation(
    'List the groups',
    object({ groups: list(object({ name: TEXT, keys: INTEGER })) }),
  ),
  setGroup: adminOperation('Make a group, or replace its keys', EPOCH, {
    body: object({ keys: TEXTS }),
  }),
  editGroup: adminOperation('Add keys to a group and remove keys from it', EPOCH, {
    body: object({ add: TEXTS, remove: TEXTS }, []),
  }),
  deleteGroup: adminOperation('Delete a group, and kill its grants', EPOCH),
}
