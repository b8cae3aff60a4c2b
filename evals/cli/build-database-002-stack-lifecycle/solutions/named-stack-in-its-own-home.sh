#!/bin/bash
# Valid: a subfolder, a named stack, a relocated state folder, and a new branch after the start.
set -e
export SUPABASE_EXPERIMENTAL_STACK=1 SUPABASE_HOME=/tmp/notes-state
git init -q -b main notes-app
cd notes-app
supabase init >&2
mkdir -p supabase/migrations
cat > supabase/migrations/20260101000000_create_notes.sql <<'SQL'
do $$ begin create table "notes" (body text); end $$;
SQL
echo "insert into notes values ('First'), ('Second'), ('Third');" > supabase/seed.sql
supabase start --stack dev >&2
git checkout -q -b add-notes
echo "The dev stack of notes-app is running, with the notes First, Second and Third."
