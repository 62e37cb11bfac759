import { lookUpApple } from './lookup.js'
import { searchArticles } from './search.js'

window.searchArticles = searchArticles

const server = new URLSearchParams(location.search).get('server')
document.querySelector('output').textContent = await lookUpApple(server)
