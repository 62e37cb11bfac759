export interface ErrorEntry {
  /** The HTTP status, for errors that a server sends. */
  readonly status?: number
  readonly meaning: string
}

export type ErrorSection = Readonly<Record<string, ErrorEntry>>
