import { BlindKvError, MAX_KEYS_PER_LOOKUP } from '@blindkv/shared'

/** Fills up with the first item, so that padding can meet no spoiled row that the call would not. */
export function padded<Item>(items: readonly Item[], length: number, ifEmpty: Item): Item[] {
  const [filler = ifEmpty] = items
  return Array.from({ length }, (_, index) => (index < items.length ? items[index] : filler))
}

export function checkPadTo(padTo: number, keys: number): void {
  if (!Number.isInteger(padTo) || padTo < 1 || padTo > MAX_KEYS_PER_LOOKUP) {
    const range = `a whole number from 1 to ${MAX_KEYS_PER_LOOKUP}`
    throw new BlindKvError('BAD_OPTION', `padTo must be ${range}, not ${String(padTo)}`)
  }
  // Errors end up in logs, and the count is what padTo hides.
  if (keys > padTo)
    throw new BlindKvError('TOO_MANY_KEYS', `there are more keys than padTo, ${padTo}`)
}
