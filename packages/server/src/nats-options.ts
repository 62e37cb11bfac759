import * as v from 'valibot'

export interface NatsOptions {
  /** One or more, with commas between. May hold `user:password@` or `token@`. */
  readonly url: string
  /** A `.creds` file. */
  readonly credentialsFile?: string
  readonly caFile?: string
  readonly certFile?: string
  readonly keyFile?: string
  /** Copies that JetStream keeps of the data. Read when the streams are first created. */
  readonly replicas?: number
}

const path = v.optional(v.string())

export const natsSchema = v.object(
  {
    url: v.string(),
    credentialsFile: path,
    caFile: path,
    certFile: path,
    keyFile: path,
    replicas: v.optional(v.picklist([1, 2, 3, 4, 5])),
  },
  'give an object with a url',
)
