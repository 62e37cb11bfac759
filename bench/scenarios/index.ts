import type { Scenario } from '../support/context.ts'
import { access } from './access.ts'
import { browser } from './browser.ts'
import { bucket, bucketLarge, bucketShapes } from './bucket.ts'
import { cluster, clusterLarge } from './cluster.ts'
import { equality, equalityLarge, equalitySeal } from './equality.ts'
import { growth } from './growth.ts'
import { hashes, hashesImport } from './hashes.ts'
import { importCsv, importFormats } from './import.ts'
import { interfaces } from './interfaces.ts'
import { kernels } from './kernels.ts'
import { peers } from './peers.ts'
import { find, search } from './records.ts'
import { soak } from './soak.ts'
import { sweep } from './sweep.ts'
import { updates } from './updates.ts'

export const DEFAULT_SCENARIOS = ['bucket', 'equality', 'browser', 'import', 'updates']

export const SCENARIOS: Readonly<Record<string, readonly [about: string, run: Scenario]>> = {
  bucket: ['2^20 and 10,000 rows: time, threads, shared passes, bytes, memory, restart', bucket],
  equality: ['32,768 rows: time, threads, bytes', equality],
  browser: ['first and later lookups in Chromium, on localhost and a throttled link', browser],
  import: ['2^20 rows of CSV, and the start that follows', importCsv],
  updates: ['durable batches beside lookups', updates],
  'bucket-shapes': ['traffic for 1 and 30 keys of a small table, and long values', bucketShapes],
  search: ['5,000 and 126,240 documents, or those of --corpus', search],
  find: ['five conditions on 10^6 records', find],
  'bucket-large': ['2^22 rows', bucketLarge],
  'equality-large': ['2^20 rows', equalityLarge],
  'equality-seal': ['the SEAL back end, after `npm run build -- seal`', equalitySeal],
  'import-formats': ['2^20 rows of quoted CSV and of JSON Lines', importFormats],
  access: ['grants and known-keys against public, and a new epoch', access],
  cluster: ['what coordination adds, and two equality workers', cluster],
  'cluster-large': ['two bucket workers on 2^22 rows', clusterLarge],
  sweep: ['untuned shapes, ranked by distance from their floor, through every interface', sweep],
  peers: ['other systems beside both engines, with a plot; needs --peers', peers],
  growth: ['time and memory from 10^5 to 10^7 rows', growth],
  kernels: ['both engines on each kernel that this CPU can run', kernels],
  interfaces: ['Node SDK, CLI, plugin, cold starts, many clients, many tables', interfaces],
  soak: ['ten minutes at twice capacity, with writes and new clients', soak],
  'hashes-import': ['the import of 10^8 password hashes', hashesImport],
  hashes: ['lookups among 10^8 password hashes, imported first unless kept', hashes],
}
