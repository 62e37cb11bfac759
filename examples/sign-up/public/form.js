import { checkPassword, connect } from '@blindkv/client-wasm'

const passwords = (await connect(location.origin)).table('passwords')
const form = document.forms[0]
const field = /** @type {HTMLInputElement} */ (form.elements.namedItem('password'))
const verdict = /** @type {HTMLElement} */ (document.getElementById('verdict'))

/** @param {string} password */
async function judge(password) {
  try {
    const count = await checkPassword(passwords, password, { timeout: 20_000 })
    if (count === 0) return 'This password is in no breach that we know of.'
    return `This password has leaked (times seen: ${count.toLocaleString()}). Choose another.`
  } catch {
    // A failure is not "never seen". Do not retry or report it: the server would see that.
    return 'We could not check this password.'
  }
}

let asked = ''
let judged = ''

async function check() {
  const password = field.value
  if (password === asked) return
  asked = password
  verdict.textContent = 'Checking…'
  const text = await judge(password)
  if (password !== asked) return
  verdict.textContent = text
  judged = password
}

field.addEventListener('change', check)

// The form waits until a verdict is on show, whatever it says.
form.addEventListener('submit', (event) => {
  if (field.value === judged) return
  event.preventDefault()
  check()
})
