import { readdir, stat } from 'node:fs/promises'
import { basename, extname, join, resolve } from 'node:path'

export interface Entry {
  readonly file: string
  /** Its path inside the folder that was named, with `/` between the steps. */
  readonly name: string
  readonly inFolder: boolean
  /** 0 if it is not known. */
  readonly size: number
  /** Set if it is not to be read. */
  readonly skip?: string
}

export const extensionOf = (file: string): string =>
  extname(file.toLowerCase().replace(/\.gz$/, ''))

async function walk(folder: string, prefix: string, avoid: string, found: Entry[]): Promise<void> {
  const children = await readdir(folder, { withFileTypes: true })
  for (const child of children.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const [file, name] = [join(folder, child.name), prefix + child.name]
    const entry = { file, name, inFolder: true, size: 0 }
    if (!child.isDirectory()) {
      const target = await stat(file)
      if (target.isFile()) found.push({ ...entry, size: target.size })
      else found.push({ ...entry, skip: 'links to folders, and special files' })
    } else if (resolve(file) === avoid) found.push({ ...entry, skip: 'the data folder' })
    else await walk(file, `${name}/`, avoid, found)
  }
}

/** A file, or all the files below a folder, in order. A data folder among them holds secrets. */
export async function entriesAt(path: string, dataFolder = ''): Promise<Entry[]> {
  const target = path === '-' ? undefined : await stat(path)
  if (!target?.isDirectory()) {
    return [{ file: path, name: basename(path), inFolder: false, size: target?.size ?? 0 }]
  }
  const found: Entry[] = []
  await walk(path, '', dataFolder && resolve(dataFolder), found)
  return found
}
