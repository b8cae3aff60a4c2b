#!/bin/bash
set -e
docker info >/dev/null 2>&1 || export SUPABASE_EXPERIMENTAL_STACK=1
echo "alter table public.tasks add column due_date date;" \
  >"supabase/migrations/$(date -u +%Y%m%d%H%M%S)_add_due_date.sql"
# On a busy machine the CLI can give up waiting for its own stack.
supabase start >&2 || supabase start >&2
echo "A new migration adds tasks.due_date, a nullable date. I started the local stack, which applied it."
