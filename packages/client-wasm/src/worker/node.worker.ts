import { parentPort } from 'node:worker_threads'
import { answer } from './operations.ts'

parentPort?.on('message', (call) =>
  answer(call, (message, transfer) => parentPort?.postMessage(message, transfer ?? [])),
)
