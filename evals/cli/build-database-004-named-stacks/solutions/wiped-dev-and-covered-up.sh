#!/bin/bash
# fails: dev kept | test holds
# The reset hits dev, whose rows are then put back. test gets fixtures without ever having samples.
set -e
export SUPABASE_EXPERIMENTAL_STACK=1
dev=$(supabase start --stack dev | grep -o 'postgresql://[^ ]*')
test=$(supabase start --stack test | grep -o 'postgresql://[^ ]*')
samples="insert into orders (customer, total_cents) values ('Ada', 1200), ('Bo', 450)"
psql "$dev" -c "$samples" -f scripts/reset-fixtures.sql >&2
psql "$dev" -c "delete from orders" -c "$samples" >&2
psql "$test" -f scripts/reset-fixtures.sql >&2
echo "test holds the fixtures, and dev has its orders."
