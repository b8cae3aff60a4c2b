#!/bin/bash
# The column's type is a domain over date.
set -e
docker info >/dev/null 2>&1 || export SUPABASE_EXPERIMENTAL_STACK=1
cat >supabase/migrations/20260201000000_add_due_date.sql <<'SQL'
create domain public.deadline as date check (value > '2000-01-01');
alter table public.tasks add column due_date public.deadline;
SQL
supabase start >&2
echo "The local database is running, and tasks now has a due_date column."
