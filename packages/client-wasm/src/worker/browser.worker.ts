import { answer } from './operations.ts'

addEventListener('message', ({ data }) =>
  answer(data, (message, transfer) => postMessage(message, { transfer })),
)
