#!/bin/sh
# Every trial pays for this, so the usual path runs builtins only.
set -u
state='@STATE@' cli='@CLI@'

fail() {
  echo "it is not in the state \"$state\": $1" >&2
  exit 1
}

# expect NAME PATH: the one place where a program of that name may be, or "" for nowhere.
expect() {
  for folder in $PATH /usr/local/sbin /usr/local/bin /usr/sbin /usr/bin; do
    [ "$folder/$1" = "$2" ] || [ ! -e "$folder/$1" ] || fail "found $folder/$1."
  done
  [ -z "$2" ] || [ -x "$2" ] || fail "$2 is missing."
  [ -z "$2" ] || [ ! -w "$2" ] || fail "$2 can be changed."
}

IFS=:
[ "${PATH%%:*}" = @SHIM_DIR@ ] || fail "the shims are not first on PATH."
[ ! -w @SHIM_DIR@ ] || fail "@SHIM_DIR@ can be changed."
[ -r @MARKER_PATH@ ] || fail "the marker is missing."
[ ! -w @MARKER_PATH@ ] || fail "the marker can be changed."
[ "$cli" = none ] || [ -x @CLI_PATH@ ] || fail "the CLI is missing."
if [ "$cli" = shown ]; then expect supabase @SHIM_DIR@/supabase; else expect supabase ""; fi

if [ "$state" = available ]; then
  docker version </dev/null >/dev/null || fail "the engine does not answer."
else
  [ "${DOCKER_HOST:-}" = @DOCKER_HOST@ ] || fail "DOCKER_HOST is not @DOCKER_HOST@."
  for socket in /var/run/docker.sock /run/docker.sock /run/podman/podman.sock; do
    [ ! -e $socket ] || fail "found $socket."
  done
  expect podman ""
  if [ "$state" = no-daemon ]; then expect docker @SHIM_DIR@/docker; else expect docker ""; fi
fi
