export const CLIENT_ERRORS = {
  BAD_OPTION: {
    meaning: 'A URL, a name or an option given to the SDK or the server is not valid.',
  },
  BAD_VALUE: { meaning: 'The value was found, but is not the text, JSON or count asked for.' },
  BAD_WHERE: { meaning: "A `where` breaks the grammar, or does not suit the table's filters." },
  WRONG_KIND: {
    meaning: 'The table is not of the kind that the call needs, or lacks the part that it asks.',
  },
  CLOSED: { meaning: 'The client was closed.' },
  TIMEOUT: { meaning: 'The call ran out of time, or something that it waited for stalled.' },
  NETWORK_ERROR: { meaning: 'The server could not be reached, or the connection broke.' },
  SERVER_UNREACHABLE: { meaning: 'A proxy answered 502, 503 or 504 in place of the server.' },
  UNEXPECTED_RESPONSE: { meaning: 'Something other than a blindkv server answered.' },
  HEADERS_FAILED: { meaning: "The app's `headers` are not valid, or its function for them threw." },
  KEY_STORE_FAILED: { meaning: 'The key store threw an error, or did not answer.' },
  WASM_BLOCKED: { meaning: 'The content security policy forbids WebAssembly.' },
  WASM_UNAVAILABLE: { meaning: 'seal.wasm is missing, damaged, or served as another type.' },
  WORKER_FAILED: { meaning: 'The worker that does the cryptography did not start, or stopped.' },
}
