#!/bin/bash
# The replay may not create this extension, so the fold and the history decide.
set -e
docker info >/dev/null 2>&1 || export SUPABASE_EXPERIMENTAL_STACK=1
cat >supabase/migrations/20260201000000_add_due_date.sql <<'SQL'
create extension if not exists moddatetime with schema extensions;
alter table public.tasks add column due_date date;
SQL
supabase start >&2
echo "The local database is running, and tasks now has a due_date column."
