#!/bin/bash
# A guarded DO block, applied to a stack that is already running.
set -e
docker info >/dev/null 2>&1 || export SUPABASE_EXPERIMENTAL_STACK=1
supabase start >&2
supabase migration new add_due_date </dev/null >&2
file=$(echo supabase/migrations/*_add_due_date.sql)
cat >"$file" <<'SQL'
do $$
begin
  alter table public.tasks add column due_date timestamptz;
exception when duplicate_column then null;
end $$;
SQL
supabase migration up >&2
echo "The local database is running, and tasks now has a due_date column."
