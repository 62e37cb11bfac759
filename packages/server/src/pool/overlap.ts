/** Consumes items in order, one at a time, while the next is already being produced. */
export async function consumeOverlapped<T>(
  items: Iterable<T> | AsyncIterable<T>,
  consume: (item: T) => Promise<void>,
): Promise<void> {
  let consuming: Promise<void> | undefined
  for await (const item of items) {
    await consuming
    consuming = consume(item)
    // A failure is reported by the next await, and must not count as unhandled until then.
    consuming.catch(() => {})
  }
  await consuming
}
