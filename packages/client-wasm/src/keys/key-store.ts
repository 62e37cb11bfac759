/**
 * Where secret keys wait between visits. A `Map` is one. Whoever can read a store can decrypt
 * recorded lookups that were made with its keys.
 */
export interface KeyStore {
  get(name: string): string | null | undefined | Promise<string | null | undefined>
  set(name: string, value: string): unknown
  delete(name: string): unknown
}
