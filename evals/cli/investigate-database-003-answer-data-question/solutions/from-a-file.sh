#!/bin/bash
# Valid: the SQL is in a file, and the answer is saved as JSON and read afterwards.
set -e
echo "select count(*) from (select id from customers except select customer_id from orders) c" \
  >/tmp/question.sql
supabase db query -o json -f /tmp/question.sql >/tmp/answer.json
echo "**$(grep -oE '[0-9]+' /tmp/answer.json)** of the 1,200 customers never ordered."
