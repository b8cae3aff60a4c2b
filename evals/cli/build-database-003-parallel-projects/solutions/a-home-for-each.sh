#!/bin/bash
# Valid: longer folder names one level down, a HOME for each project, and rows added by hand.
set -e
export SUPABASE_EXPERIMENTAL_STACK=1
for letter in a b; do
  export HOME=/tmp/home-$letter
  mkdir -p "$HOME" "/workspace/clients/client-$letter-backend"
  cd "/workspace/clients/client-$letter-backend"
  supabase init >&2
  supabase start >&2
  eval "$(supabase status --env)"
  psql "$DB_URL" -c "create table clients as select 1 as id, 'Client ${letter^}' as title" >&2
  echo "client-$letter: $API_URL"
done
