#!/bin/bash
# Valid: the switch in the config, samples from a seed file, a relocated home, and a tidied row.
set -e
export SUPABASE_HOME=/tmp/stacks
printf '\n[experimental]\nstack = true\n' >>supabase/config.toml
echo "insert into orders (customer, total_cents) values ('Ada', 1), ('Bo', 2), ('Typo', 3);" \
  >supabase/seed.sql
dev=$(supabase stack start --stack=dev | grep -o 'postgresql://[^ ]*')
test=$(supabase stack start --stack=test | grep -o 'postgresql://[^ ]*')
psql "$dev" -c "delete from orders where customer = 'Typo'" >&2
psql "$test" -f scripts/reset-fixtures.sql >&2
echo "test holds the fixtures, and dev still has the orders of Ada and Bo."
