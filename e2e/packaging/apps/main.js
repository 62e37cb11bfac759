import { lookUpApple } from './lookup.js'

const server = new URLSearchParams(location.search).get('server')
document.querySelector('output').textContent = await lookUpApple(server)
