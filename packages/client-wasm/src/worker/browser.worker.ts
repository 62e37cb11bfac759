import { answer } from './answer.ts'

addEventListener('message', ({ data }) => answer(data, (message) => postMessage(message)))
