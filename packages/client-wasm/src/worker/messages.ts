import type { ErrorBody } from '@blindkv/shared'

export interface CallMessage {
  readonly id: number
  readonly name: string
  readonly args: readonly unknown[]
  /** The operation takes a progress callback after `args`. */
  readonly reportsProgress: boolean
}

export type AnswerMessage = { readonly id: number } & (
  | { readonly fraction: number }
  | { readonly result: unknown }
  | { readonly error: ErrorBody }
)
