// Runs in a network namespace of its own, which holds NATS, the coordinator and two workers.
// A third worker is in another namespace, behind a link that is cut. Prints what lookups gave.
import { execFileSync } from 'node:child_process'
import { setTimeout as sleep } from 'node:timers/promises'
import {
  adminOf,
  numberedRows,
  recordingClient,
  spawnServer,
  spawnWorker,
  startNats,
  startProcess,
  stopProcesses,
} from '../support/index.ts'

const NEAR = '10.0.0.1'
const FAR = '10.0.0.2'
const KEYS = numberedRows(8).map(({ key }) => key)

const holder = startProcess(['unshare', '--net', 'sh', '-c', 'echo made && exec sleep 600'])
await holder.printed(/made/)
const far = ['nsenter', '--net', '--target', `${holder.child.pid}`]
const run = (line: string, wrapper: string[] = []) =>
  execFileSync('env', [`PATH=${process.env.PATH}:/usr/sbin`, ...wrapper, ...line.split(' ')])
run('ip link set lo up')
run(`ip link add near type veth peer name far netns ${holder.child.pid}`)
run(`ip address add ${NEAR}/30 dev near`)
run(`ip address add ${FAR}/30 dev far`, far)
run('ip link set near up')
run('ip link set far up', far)

const nats = await startNats(process.argv[2], { host: '0.0.0.0' })
const [coordinator, replica] = await Promise.all([
  spawnServer(['--nats', nats.url, '--shards', '2']),
  spawnWorker(nats.url, 1),
  spawnWorker(nats.url, 0),
  spawnWorker(`nats://${NEAR}:${nats.port}`, 1, [], far),
])
const admin = adminOf(coordinator.url, 'things')
await admin.replace(numberedRows(100, () => 'before'))
const { client } = await recordingClient(coordinator.url)

/** The distinct values and error codes of some lookups. */
async function look(keys = KEYS) {
  const outcomes = keys.map((key) =>
    client
      .table('things')
      .getText(key)
      .catch(({ code }) => code),
  )
  return [...new Set(await Promise.all(outcomes))].map(String).join()
}

const connected = await look()
run('ip link set near down')
await admin.batch(KEYS.map((key) => ({ key, value: 'during' })))
const withReplica = await look()
await replica.stop()
const withoutReplica = await look(KEYS.slice(0, 1))
run('ip link set near up')
for (let count = 0; count < 200; count += 1) {
  if ((await fetch(`${coordinator.url}/readyz`)).ok) break
  await sleep(200)
}
const healed = await look()

console.log(JSON.stringify({ connected, withReplica, withoutReplica, healed }))
await client.close()
await stopProcesses()
