import { BlindKvError } from '@blindkv/shared'
import type { Target, TargetFlags } from './target.ts'

export async function openTarget({ data, url, header }: TargetFlags): Promise<Target> {
  if (url) return (await import('./server-target.ts')).serverTarget({ url, header })
  if (header) throw new BlindKvError('BAD_USAGE', '--header needs --url')
  return (await import('./folder-target.ts')).folderTarget(data)
}
