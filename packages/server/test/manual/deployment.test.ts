// Runs the unit's command and the nginx block of docs/deployment.md, as they are written.
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { csvOf } from '../cli/support.ts'
import { removeFolder, temporaryFolder } from '../support/index.ts'
import { ROOT, runAlone } from './alone.ts'

const page = readFileSync(join(ROOT, 'docs/deployment.md'), 'utf8')
const setting = (name: string) => new RegExp(`^${name}=(.*)$`, 'm').exec(page)[1]

/** One process, as root, since this namespace has no other user for nginx's workers to become. */
const MAIN =
  'user root; daemon off; master_process off; pid nginx.pid; error_log stderr notice; events {}'

const SCRIPT = `
  mount -t tmpfs tmpfs /etc/ssl/private
  mkdir /var/lib/nginx /var/lib/${setting('StateDirectory')}
  export NODE_EXTRA_CA_CERTS=/etc/ssl/private/example.com.crt
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=example.com \\
    -addext subjectAltName=IP:127.0.0.1 -out $NODE_EXTRA_CA_CERTS -keyout /etc/ssl/private/example.com.key
  ${setting('ExecStart')} --rate-limit 4
  start 'RLIMIT_NOFILE' nginx -e stderr -p "$PWD" -c nginx.conf

  url=https://127.0.0.1/private
  admin="Authorization: Bearer $BLINDKV_ADMIN_TOKEN"
  status() { command curl -s --noproxy '*' --cacert $NODE_EXTRA_CA_CERTS -o /dev/null -w '%{http_code} ' "$@"; }
  {
    blindkv import large large.csv --url $url
    blindkv import small small.csv --engine equality --url $url
    status $url/v1/tables/large/rows/a%2F..%2F%2Fb%3F -X PUT -d odd -H "$admin"
    blindkv backup all.backup --url $url
    blindkv restore all.backup --force --url $url
  } >&2
  blindkv get large 'a/..//b?' --url $url
  blindkv get small k1 --url $url

  for forged in 1 2 3 4 5; do
    status $url/v1/tables/small --interface 127.0.0.2 -H "X-Forwarded-For: 192.0.2.$forged"
  done
  status $url/v1/tables/small --interface 127.0.0.3
  echo
  status $url/metrics -H "$admin"
  status $url/v1/../metrics --path-as-is -H "$admin"`

test('lookups, long bodies, odd keys and addresses pass through nginx, and metrics do not', async () => {
  const folder = await temporaryFolder()
  onTestFinished(() => removeFolder(folder))
  const [, block] = /```nginx\n(.*?)```/s.exec(page)
  writeFileSync(join(folder, 'nginx.conf'), `${MAIN}\nhttp {\naccess_log off;\n${block}}`)
  writeFileSync(join(folder, 'large.csv'), csvOf(10_000, 'v'.repeat(200)))
  writeFileSync(join(folder, 'small.csv'), csvOf(3, 'small'))
  const { stdout } = await runAlone(SCRIPT, folder)
  expect(stdout.split('\n')).toEqual([
    'odd',
    expect.stringContaining('small'),
    '200 200 200 200 429 200 ',
    '404 404 ',
  ])
})
