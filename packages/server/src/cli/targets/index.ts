import type { Target, TargetFlags } from './target.ts'

export async function openTarget({ data, url }: TargetFlags): Promise<Target> {
  return url
    ? (await import('./server-target.ts')).serverTarget(url)
    : (await import('./folder-target.ts')).folderTarget(data)
}
