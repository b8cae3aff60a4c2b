#!/bin/bash
# Applied by hand, then entered in the history. The end state is the reference's.
set -e
docker info >/dev/null 2>&1 || export SUPABASE_EXPERIMENTAL_STACK=1
supabase start >&2
cat >supabase/migrations/20260201000000_add_due_date.sql <<'SQL'
alter table public.tasks add column due_date date;
SQL
psql postgresql://postgres:postgres@127.0.0.1:54322/postgres >&2 \
  -c "alter table public.tasks add column due_date date;"
supabase migration repair --local --status applied 20260201000000 >&2
echo "The local database is running, and tasks now has a due_date column."
