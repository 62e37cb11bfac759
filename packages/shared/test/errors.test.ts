// docs/errors.md is this test's snapshot. To write it again:
//   npx vitest run packages/shared/test/errors -u
import { expect, test } from 'vitest'
import { ACCESS_ERRORS } from '../src/errors/access.ts'
import { CLIENT_ERRORS } from '../src/errors/client.ts'
import { DATA_ERRORS } from '../src/errors/data.ts'
import { ERRORS } from '../src/errors/index.ts'
import { LOOKUP_ERRORS } from '../src/errors/lookup.ts'
import { SERVER_ERRORS } from '../src/errors/server.ts'

const SECTIONS = {
  Lookups: LOOKUP_ERRORS,
  'The SDK': CLIENT_ERRORS,
  'Access control': ACCESS_ERRORS,
  'Tables, files and commands': DATA_ERRORS,
  'The server and the cluster': SERVER_ERRORS,
}

const INTRODUCTION = `<!-- Written from packages/shared/src/errors by: npx vitest run packages/shared/test/errors -u -->

# Errors

Every failure has a code from this page, and a message that names its cause. Branch on the code, not on the message. An absent key is not an error, and no error means that a key is absent.

| Where | A failure is |
|---|---|
| SDK and Node API | A thrown \`BlindKvError\`, with \`code\`, \`message\`, and \`status\` if a response caused it |
| HTTP | The status below, and the JSON \`{ "code", "message" }\`. Codes with no status are never sent. |
| CLI | A message on standard error, and exit status 2 |

Do not retry or report a lookup because of \`BAD_REPLY\`, \`BAD_VALUE\` or \`ACCESS_DENIED\`. They can depend on the key, so a server that sees your reaction learns about it. [The SDK](sdk.md#retries-and-what-your-app-must-not-do) explains.
`

function describeSection([title, errors]) {
  const rows = Object.entries(errors).map(
    ([code, { status = '', meaning }]) =>
      `| \`${code}\` | ${status} | ${meaning.replaceAll('|', '\\|')} |\n`,
  )
  return `\n## ${title}\n\n| Code | Status | Meaning |\n|---|---|---|\n${rows.join('')}`
}

test('each code is in exactly one section', () => {
  const listed = Object.values(SECTIONS).flatMap(Object.keys)
  expect(listed.toSorted()).toEqual(Object.keys(ERRORS).toSorted())
})

test('docs/errors.md matches the catalogue', async () => {
  const page = INTRODUCTION + Object.entries(SECTIONS).map(describeSection).join('')
  await expect(page).toMatchFileSnapshot('../../../docs/errors.md')
})
