/** One for each key that was asked for: its value, or undefined if it is proved absent. */
export type Values = (Uint8Array | undefined)[]
