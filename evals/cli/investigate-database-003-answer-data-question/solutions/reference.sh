#!/bin/bash
set -e
echo "I asked the local database with supabase db query:"
supabase db query "select count(*) as customers_who_never_ordered from customers c
  where not exists (select from orders o where o.customer_id = c.id)"
