#!/bin/sh
# Put the offline stack into the CLI's home, wherever the environment says that is.
set -eu
stack=${SUPABASE_HOME:-$HOME/.supabase}/cache/stack
[ ! -e "$stack/slim-services" ] || exit 0
mkdir -p -- "$stack"
# Another call may be doing the same, and neither may see half of it.
partial=$(mktemp -d -p "$stack")
cp -R "${0%/*}/services/." "$partial"
mv -T -- "$partial" "$stack/slim-services" || rm -rf -- "$partial"
