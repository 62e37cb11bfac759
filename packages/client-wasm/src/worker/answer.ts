import { toErrorBody } from '@blindkv/shared'
import type { AnswerMessage, CallMessage } from '../platform.ts'
import { OPERATIONS, type Operations } from './operations.ts'

/** Runs one call in the worker. No error escapes, so nothing in a reply can stop the worker. */
export async function answer(
  { id, name, args, reportsProgress }: CallMessage,
  post: (message: AnswerMessage, transfer?: ArrayBuffer[]) => void,
): Promise<void> {
  const operation = OPERATIONS[name as keyof Operations] as (...args: unknown[]) => unknown
  const callbacks = reportsProgress ? [(fraction: number) => post({ id, fraction })] : []
  try {
    const result = await operation(...args, ...callbacks)
    // A result may name buffers of its own to move instead of copy.
    post({ id, result }, Object(result).transfer)
  } catch (error) {
    post({ id, error: toErrorBody(error) })
  }
}
