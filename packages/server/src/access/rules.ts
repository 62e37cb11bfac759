import { BlindKvError } from '@blindkv/shared'

/** As in the addon's `rules.rs`. Rules are stored, so their format stays readable. */
const FORMAT_VERSION = 1
const SEED_BYTES = 16

/** Who has been given what, without the seeds. Keys are in the order of their bytes. */
export interface RuleListing {
  /** Those with a live grant of their own. */
  readonly keys: string[]
  readonly groups: Map<string, string[]>
}

/** Reads `GrantsState.rules`: postcard, in which a count is LEB128 and comes before its items. */
export function listRules(rules: string): RuleListing {
  const bytes = Buffer.from(rules, 'base64')
  if (bytes.length === 0) return { keys: [], groups: new Map() }
  if (bytes[0] !== FORMAT_VERSION) throw new BlindKvError('INTERNAL', 'the rules are unreadable')
  let offset = 1
  function count(): number {
    const byte = bytes.readUInt8(offset++)
    return byte < 128 ? byte : byte - 128 + 128 * count()
  }
  function text(): string {
    const length = count()
    offset += length
    return bytes.toString('utf8', offset - length, offset)
  }
  function seededName(): string {
    const name = text()
    offset += SEED_BYTES
    return name
  }
  const list = <Item>(item: () => Item): Item[] => Array.from({ length: count() }, item)
  return { keys: list(seededName), groups: new Map(list(() => [seededName(), list(text)])) }
}
