export const SERVER_ERRORS = {
  BAD_REQUEST: {
    status: 400,
    meaning: 'A request is malformed, or its body was cut off or stalled.',
  },
  UNAUTHORIZED: { status: 401, meaning: "The admin token or the app's own check refused this." },
  ADMIN_DISABLED: {
    status: 403,
    meaning:
      'The server was started without BLINDKV_ADMIN_TOKEN, so it takes no writes and shows no metrics.',
  },
  CALLER_REFUSED: {
    status: 403,
    meaning: '`blindkv proxy` was asked by a browser, or under a name other than loopback.',
  },
  UNKNOWN_ROUTE: { status: 404, meaning: 'The server has no such route.' },
  BODY_TOO_LARGE: { status: 413, meaning: "A request's body is over its route's limit." },
  RATE_LIMITED: { status: 429, meaning: 'This client sent too many requests. See Retry-After.' },
  BUSY: { status: 503, meaning: 'The server has too much work waiting. See Retry-After.' },
  NOT_READY: { status: 503, meaning: 'The tables are loading, or a shard has no worker.' },
  SHUTTING_DOWN: { status: 503, meaning: 'The server is stopping. Nothing was changed.' },
  JOB_LOST: {
    status: 503,
    meaning: 'A thread crashed, or a message to a worker was lost. Ask again.',
  },
  WRITE_UNDONE: { status: 503, meaning: 'The lookup saw a write that then failed. Ask again.' },
  SUPERSEDED: {
    status: 503,
    meaning: "A cluster's table moved on while it was being read. Ask again.",
  },
  OVERTAKEN: {
    status: 503,
    meaning: 'Writes kept reaching the workers before this lookup. Ask again.',
  },
  CONTENDED: { status: 503, meaning: 'Other coordinators kept changing the table. Ask again.' },
  SHARD_UNAVAILABLE: {
    status: 504,
    meaning:
      'No worker answers for one of the shards. It says nothing about whether the key exists.',
  },
  NATS_UNAVAILABLE: {
    status: 504,
    meaning: 'JetStream did not answer. A write that ends so may or may not have been stored.',
  },
  BAD_NATS: { meaning: 'NATS cannot be reached at start-up, or is not set up as blindkv needs.' },
  ADDON_MISSING: { meaning: 'The native addon is not built or installed for this machine.' },
}
