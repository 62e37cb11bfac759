// The check shows the server nothing of a password, but what happens next can: a check with no
// sign-up after it suggests a refusal. That tells an honest server that you tried some breached
// password, and not which. A hostile one can list or spoil a single password, and so learn whether
// you typed it. Hence only a press starts a check, and no failure is retried or reported unasked.
import { checkPassword, connect, type LookupProgress } from '@blindkv/client-wasm'

const passwords = (await connect(location.origin)).table('passwords')
const form = document.forms[0]
const field = form.elements.namedItem('password') as HTMLInputElement
const button = form.elements.namedItem('create') as HTMLButtonElement
const verdict = form.elements.namedItem('verdict') as HTMLOutputElement

const TRY_AGAIN = 'Check your connection, then press Create account to try again.'

function onProgress({ stage, fraction }: LookupProgress): void {
  if (stage === 'wait' && fraction === 0) verdict.value = 'Still checking. This can take a minute…'
}

/** Why the password may not be used, or undefined if it is proved to be in no known breach. */
async function objectionTo(password: string, signal: AbortSignal): Promise<string | undefined> {
  try {
    const count = await checkPassword(passwords, password, { signal, onProgress })
    if (count === 0) return undefined
    return `This password has leaked (times seen: ${count.toLocaleString()}). Choose another.`
  } catch {
    // A failure is not "never seen".
    return `We could not check this password, so it was not sent. ${TRY_AGAIN}`
  }
}

async function createAccount(email: string, password: string): Promise<void> {
  verdict.value = 'Creating your account…'
  try {
    const body = new URLSearchParams({ email, password })
    const response = await fetch('/sign-up', { method: 'POST', body })
    if (!response.ok) throw new Error(`status ${response.status}`)
    verdict.value = await response.text()
    form.replaceChildren(verdict)
  } catch {
    verdict.value = `We could not create your account. ${TRY_AGAIN}`
  }
}

/** The one way to `createAccount`, which gets the very password that was checked. */
async function signUp(signal: AbortSignal): Promise<void> {
  const password = field.value
  verdict.value = 'Checking…'
  const objection = await objectionTo(password, signal)
  // A script can change the field without an input event.
  if (signal.aborted || field.value !== password) verdict.value = ''
  else if (objection) verdict.value = objection
  else if (form.reportValidity()) await createAccount(form.email.value, password)
  else verdict.value = ''
}

let attempt: AbortController | undefined

form.addEventListener('submit', async (event) => {
  event.preventDefault()
  if (attempt) return
  attempt = new AbortController()
  await signUp(attempt.signal)
  attempt = undefined
})

field.addEventListener('input', () => {
  attempt?.abort()
  verdict.value = ''
})

verdict.value = ''
button.disabled = false
