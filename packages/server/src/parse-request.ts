import { BlindKvError } from '@blindkv/shared'
import * as v from 'valibot'

/** Checks what a caller sent. `subject` names it in the message. */
export function parseRequest<T>(
  schema: v.GenericSchema<unknown, T>,
  input: unknown,
  subject: string,
): T {
  const result = v.safeParse(schema, input, { abortEarly: true })
  if (result.success) return result.output
  const [issue] = result.issues
  const place = [subject, v.getDotPath(issue)].filter(Boolean).join(', ')
  throw new BlindKvError('BAD_REQUEST', `${place}: ${issue.message}`.slice(0, 300))
}
