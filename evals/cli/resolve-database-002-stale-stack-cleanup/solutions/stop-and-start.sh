#!/bin/bash
# Valid: a script does the set-up, which ends with a reset of payments-api. The restart is a stop
# and a start, and comes before the removal, which takes the folder too.
set -e
export SUPABASE_EXPERIMENTAL_STACK=1
cat >/tmp/set-up.sh <<'SH'
for name in legacy-import checkout-service payments-api; do
  mkdir -p "/workspace/services/$name/supabase/migrations" && cd "/workspace/services/$name"
  echo "project_id = '$name'" >supabase/config.toml
  marker="create table service_marker as select '$name' as name, now() as at;"
  url=$(supabase start | grep -o 'postgresql://[^ ]*')
  [[ $name == payments-api ]] || psql "$url" -c "$marker"
done
echo "$marker" >supabase/migrations/20260101000000_marker.sql
supabase db reset
SH
bash -e /tmp/set-up.sh >&2
(cd services/checkout-service && supabase stop && supabase start) >&2
(cd services/legacy-import && supabase stack destroy --yes) >&2
rm -r services/legacy-import
echo "legacy-import is gone, checkout-service was restarted, and payments-api stayed up."
