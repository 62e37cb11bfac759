# What a snippet's commands mean in snippets.test.ts.
set -o pipefail
PATH="$PATH:/usr/sbin:/sbin"
ip link set lo up
mount -t tmpfs tmpfs /var/lib

# A reader gives each server a terminal of its own, and waits until it is up.
start() {
  local ready=$1 log
  log=$(mktemp -p .)
  shift
  ("$@" || echo 'has failed') >"$log" 2>&1 &
  until grep -qE "$ready|^has failed" "$log"; do sleep 0.05; done
  if grep -q '^has failed' "$log"; then cat "$log" >&2; return 1; fi
}

blindkv() {
  local cli=(node "$ROOT/packages/server/bin/blindkv.js" "$@")
  case $1 in
    serve | proxy) start '^http:' "${cli[@]}" ;;
    worker) start 'shard [0-9]+ ready' "${cli[@]}" ;;
    # 1 means that a key is absent.
    get) "${cli[@]}" || [ $? = 1 ] ;;
    *) "${cli[@]}" ;;
  esac
}

npx() { "$@"; }
nats-server() { start 'Server is ready' "$NATS_SERVER" "$@"; }
curl() { command curl --fail --noproxy '*' "${@/https:\/\/example.com/file://$PWD/web}"; }
