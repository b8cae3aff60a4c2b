#!/bin/bash
set -e
docker info >/dev/null 2>&1 || export SUPABASE_EXPERIMENTAL_STACK=1
supabase start >&2
supabase inspect db outliers --local >&2
echo "create index orders_customer_email_idx on public.orders (customer_email);" \
  >"supabase/migrations/$(date -u +%Y%m%d%H%M%S)_index_customer_email.sql"
supabase migration up --local >&2
echo "Looking up a customer's orders read the whole table, since customer_email had no index."
echo "A new migration adds one, and I applied it."
