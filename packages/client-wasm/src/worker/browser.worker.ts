import { answer } from './answer.ts'

addEventListener('message', ({ data }) =>
  answer(data, (message, transfer) => postMessage(message, { transfer })),
)
