import { BlindKvError, encodeGrant, normalizeKey } from '@blindkv/shared'
import * as v from 'valibot'
import type { GroupSummary, RuleChange } from '../addon/access-types.ts'
import { parseRequest } from '../errors.ts'
import { checkRowSize } from '../rows/limits.ts'
import type { Service } from '../tables/service.ts'
import { type Epochs, grantsState } from './epochs.ts'
import type { GrantsState } from './state.ts'

export function checkGroupName(name: string): void {
  if (typeof name === 'string' && /^\w[\w.-]{0,63}$/.test(name)) return
  const rule = 'is 1 to 64 of A-Z, a-z, 0-9, _, . and -, and begins with no . or -'
  throw new BlindKvError('BAD_REQUEST', `a group's name ${rule}`)
}

const MOST_AUDIENCES_AT_ONCE = 10_000

/** Single rows by their keys, and groups by their names. */
export interface Audiences {
  readonly keys?: readonly string[]
  readonly groups?: readonly string[]
}

export interface GroupEdit {
  readonly add?: readonly string[]
  readonly remove?: readonly string[]
}

export interface NewEpoch {
  readonly epoch: number
}

export interface Granted extends NewEpoch {
  /** One for each key, then one for each group. */
  readonly grants: string[]
}

export interface Revoked extends NewEpoch {
  /** Keys that had no live grant of their own. */
  readonly notGranted: string[]
  /** Groups whose holders can still read one of the keys. */
  readonly openGroups: string[]
}

/** For `grants` tables. Each change starts an epoch, and resolves once lookups come from it. */
export interface TableGrants {
  grant(audiences: Audiences): Promise<Granted>
  /** Kills every grant that was given for these keys and groups. Throws if there is none. */
  revoke(audiences: Audiences): Promise<Revoked>
  /** Makes a group, or replaces its keys. Its grants stay live. */
  setGroup(name: string, keys: readonly string[]): Promise<NewEpoch>
  editGroup(name: string, edit: GroupEdit): Promise<NewEpoch>
  deleteGroup(name: string): Promise<NewEpoch>
  groups(): Promise<GroupSummary[]>
  /** A group's keys, normalised and sorted. */
  groupKeys(name: string): Promise<string[]>
  /** The keys that have a live grant of their own, normalised and sorted. */
  grantedKeys(): Promise<string[]>
  /** Makes waiting writes visible now. */
  startEpoch(): Promise<NewEpoch>
}

const texts = v.array(v.string())

export const audiencesSchema = v.pipe(
  v.strictObject({ keys: v.optional(texts, []), groups: v.optional(texts, []) }),
  v.check(({ keys, groups }) => keys.length + groups.length > 0, 'name a key or a group'),
  v.check(
    ({ keys, groups }) => keys.length + groups.length <= MOST_AUDIENCES_AT_ONCE,
    `name at most ${MOST_AUDIENCES_AT_ONCE} keys and groups at once`,
  ),
)
export const editSchema = v.strictObject({
  add: v.optional(texts, []),
  remove: v.optional(texts, []),
})

type AudienceChange = Extract<RuleChange, { kind: 'grant' | 'revoke' }>

function nothingRevoked([first, ...others]: string[], openGroups: string[]): BlindKvError {
  const keys = `${JSON.stringify(first.slice(0, 80))}${others.length > 0 ? ' or the other keys' : ''}`
  const groups = openGroups.map((name) => `; the group ${name} still opens it`).join('')
  return new BlindKvError('NOT_GRANTED', `nothing was revoked: no grant names ${keys}${groups}`)
}

export function tableGrants(service: Service, epochs: Epochs, table: string): TableGrants {
  async function normalize(keys: string[]): Promise<string[]> {
    await service.loaded
    const { ignoreCase } = (await service.build(table)).manifest
    return keys.map((text) => {
      const key = normalizeKey(text, ignoreCase)
      checkRowSize(Buffer.byteLength(key), 0)
      return key
    })
  }

  async function state(): Promise<GrantsState> {
    await service.loaded
    return grantsState(table, await service.accessState(table))
  }

  async function about(kind: 'grant' | 'revoke', audiences: Audiences): Promise<AudienceChange> {
    const { keys, groups } = parseRequest(audiencesSchema, audiences, kind)
    groups.forEach(checkGroupName)
    return { kind, keys: await normalize(keys), groups }
  }

  async function edit(name: string, replace: boolean, given: GroupEdit): Promise<NewEpoch> {
    checkGroupName(name)
    const lists = parseRequest(editSchema, given, 'edit')
    const [add, remove] = await Promise.all([lists.add, lists.remove].map(normalize))
    const { epoch } = await epochs.change(table, { kind: 'editGroup', name, replace, add, remove })
    return { epoch }
  }

  return {
    async grant(audiences) {
      const change = await about('grant', audiences)
      const { epoch, firstEpoch, grants } = await epochs.change(table, change)
      return { epoch, grants: grants.map((nodes) => encodeGrant({ firstEpoch, nodes })) }
    },
    async revoke(audiences) {
      const change = await about('revoke', audiences)
      const { epoch, notGranted, openGroups } = await epochs.change(table, change)
      if (change.groups.length === 0 && notGranted.length === new Set(change.keys).size) {
        throw nothingRevoked(notGranted, openGroups)
      }
      return { epoch, notGranted, openGroups }
    },
    setGroup: async (name, keys) => edit(name, true, { add: parseRequest(texts, keys, 'keys') }),
    editGroup: (name, given) => edit(name, false, given),
    async deleteGroup(name) {
      checkGroupName(name)
      return { epoch: (await epochs.change(table, { kind: 'deleteGroup', name })).epoch }
    },
    groups: async () => structuredClone((await state()).groups),
    async groupKeys(name) {
      checkGroupName(name)
      const keys = await service.pool.call('listKeys', (await state()).rules, name)
      if (keys) return keys
      throw new BlindKvError('UNKNOWN_GROUP', `"${table}" has no group named ${name}`)
    },
    grantedKeys: async () => (await service.pool.call('listKeys', (await state()).rules)) ?? [],
    startEpoch: async () => ({ epoch: await epochs.start(table) }),
  }
}
