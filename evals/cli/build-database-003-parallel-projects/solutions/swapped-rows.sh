#!/bin/bash
# fails: each project holds | reported api ports
# Each table has one row, but the other client's, and the report gives the database ports.
set -e
export SUPABASE_EXPERIMENTAL_STACK=1
for pair in client-a:client-b client-b:client-a; do
  mkdir "/workspace/${pair%:*}"
  cd "/workspace/${pair%:*}"
  supabase init >&2
  supabase start >&2
  eval "$(supabase status --env)"
  psql "$DB_URL" -c "create table clients as select '${pair#*:}' as name" >&2
  echo "${pair%:*}: $DB_URL"
done
