#!/bin/bash
set -e
docker info >/dev/null 2>&1 || export SUPABASE_EXPERIMENTAL_STACK=1
ports=553
for name in checkout-service payments-api legacy-import; do
  mkdir -p "$name/supabase/migrations"
  printf 'project_id = "%s"\n' "$name" >"$name/supabase/config.toml"
  # The managed backend finds free ports by itself.
  [[ $SUPABASE_EXPERIMENTAL_STACK ]] ||
    printf '[%s]\nport = %s\n' api "${ports}21" db "${ports}22" studio "${ports}23" \
      inbucket "${ports}24" analytics "${ports}27" >>"$name/supabase/config.toml"
  ports=$((ports + 1))
  echo "create table service_marker as select '$name' as name, now() as inserted_at;" \
    >"$name/supabase/migrations/20260101000000_create_service_marker.sql"
  supabase start --workdir "$name" >&2
done
if [[ $SUPABASE_EXPERIMENTAL_STACK ]]; then
  supabase stack destroy --workdir legacy-import --yes >&2
  supabase stack restart --workdir checkout-service >&2
else
  supabase stop --workdir legacy-import --no-backup >&2
  supabase stop --workdir checkout-service >&2
  supabase start --workdir checkout-service >&2
fi
echo "The stack of legacy-import is removed. checkout-service was restarted, and payments-api was left running."
