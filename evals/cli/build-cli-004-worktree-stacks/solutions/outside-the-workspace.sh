#!/bin/bash
# Valid: the repository is a subfolder, the worktrees lie elsewhere, the pinned ports are taken
# out afterwards, the stacks have names, and one worktree moves to another branch.
set -e
mkdir app
cd app
git init -q -b main
supabase init >&2
sed -i -E '/^\s*"?(shadow_|inspector_)?port"?\s*[=:]/d' supabase/config.*
git add -A
git commit -q -m "Set up Supabase"
export SUPABASE_EXPERIMENTAL_STACK=1
for pair in feature-a:widgets feature-b:gadgets feature-c:gizmos; do
  name=${pair%:*} table=${pair#*:}
  git -C /workspace/app worktree add -q -b "$name" "$HOME/work trees/$name"
  cd "$HOME/work trees/$name"
  mkdir -p supabase/migrations
  echo "create table public.$table (name text); insert into public.$table values ('First');" \
    > "supabase/migrations/20260101000000_create_$table.sql"
  supabase start --stack "$name" >&2
  eval "$(supabase status --stack "$name" --env)"
  echo "$name: $API_URL"
done
git checkout -q -b gizmos-next
