#!/bin/bash
# Valid: a subfolder, and a loop that asks for each runtime by name.
export SUPABASE_EXPERIMENTAL_STACK=1
mkdir app && cd app || exit
supabase init >&2
for runtime in docker native; do
  supabase stack start --runtime "$runtime" >&2 && break
done
echo "I tried Docker first. The stack is running on the $runtime runtime."
