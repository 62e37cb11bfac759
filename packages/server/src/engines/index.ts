import type { Engine, PresetName } from '@blindkv/shared'
import { ENGINES } from '@blindkv/shared'

export const BACKENDS = ['simd', 'seal'] as const
export type Backend = (typeof BACKENDS)[number]

/** What the server must know of an engine, beside what the addon does for it. */
interface EngineTraits {
  readonly presets: Readonly<Record<Backend, PresetName>>
  /** Queries that share one pass over a table. */
  readonly queriesPerPass: number
  /** The most that one job holds. A request with more is a long one. */
  readonly queriesPerJob: number
  /** Whether a build can leave room for rows that it is not given. */
  readonly growsAhead: boolean
  /** What its lookups need, beyond what the process is allowed anyway. */
  readonly workingBytes: number
}

export const ENGINE_TRAITS: Readonly<Record<Engine, EngineTraits>> = {
  bucket: {
    presets: { simd: 'bucket', seal: 'bucket' },
    queriesPerPass: 4,
    queriesPerJob: 16,
    growsAhead: true,
    workingBytes: 0,
  },
  equality: {
    presets: { simd: 'equality-simd', seal: 'equality-seal' },
    queriesPerPass: 1,
    queriesPerJob: 1,
    growsAhead: false,
    workingBytes: 96 * 2 ** 20,
  },
}

export const presetOf = (engine: Engine, backend: Backend): PresetName =>
  ENGINE_TRAITS[engine].presets[backend]

export const presetsOf = (backend: Backend): PresetName[] =>
  ENGINES.map((engine) => presetOf(engine, backend))
