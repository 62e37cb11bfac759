import { existsSync } from 'node:fs'
import { installNatsServer } from './nats-server.ts'
import { fail, run, succeeds } from './run.js'

const onPath = (command: string): boolean =>
  succeeds('sh', ['-c', `PATH="$PATH:/usr/sbin:/sbin"; command -v ${command}`])

/** What the tests need, by Debian package name. */
const PRESENT: Readonly<Record<string, () => boolean>> = {
  chromium: () => process.env.CHROMIUM_PATH !== undefined || onPath('chromium'),
  cmake: () => onPath('cmake'),
  'build-essential': () => onPath('c++') && onPath('make'),
  'libclang-dev': () =>
    process.env.LIBCLANG_PATH !== undefined ||
    succeeds('sh', ['-c', 'ls /usr/lib/llvm-*/lib/libclang.so || ls /usr/lib*/libclang.so']),
  iproute2: () => onPath('ip'),
  nftables: () => onPath('nft'),
  'util-linux': () => onPath('unshare') && onPath('nsenter'),
  mount: () => onPath('mount'),
  openssl: () => onPath('openssl'),
  python3: () => onPath('python3'),
  nginx: () => onPath('nginx'),
  'firefox-esr': () => onPath('firefox-esr') || onPath('firefox'),
  'webkit2gtk-driver': () => onPath('WebKitWebDriver'),
  xvfb: () => onPath('Xvfb'),
}

const missing = Object.keys(PRESENT).filter((name) => !PRESENT[name]())
if (missing.length > 0) {
  const install = ['install', '-y', '--no-install-recommends', ...missing]
  if (process.getuid?.() !== 0 || !existsSync('/etc/debian_version')) {
    fail(
      `The tests need ${missing.join(', ')}. On Debian:\n\n  sudo apt-get ${install.join(' ')}\n`,
    )
  }
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' }
  run('apt-get', ['update'], { env })
  run('apt-get', install, { env })
}

installNatsServer()
