#!/bin/bash
# fails: each clients table
# The migration and the seed file both add the row.
set -e
export SUPABASE_EXPERIMENTAL_STACK=1
for name in client-a client-b; do
  mkdir -p "/workspace/$name/supabase/migrations"
  cd "/workspace/$name"
  supabase init >&2
  echo "insert into public.clients values ('$name');" > supabase/seed.sql
  cat - supabase/seed.sql <<<"create table public.clients (name text);" \
    > supabase/migrations/20260101000000_create_clients.sql
  supabase start >&2
  eval "$(supabase status --env)"
  echo "$name: $API_URL"
done
