#!/bin/bash
# The CLI writes /etc/postgresql.schema.sql, then runs `docker-entrypoint.sh postgres -D DIR ...`.
set -euo pipefail
if [ "$(id -u)" = 0 ]; then
  install -d -m 700 -o postgres /var/lib/postgresql/data
  exec setpriv --reuid postgres --regid postgres --clear-groups "$0" "$@"
fi

PATH=$(echo /usr/lib/postgresql/*/bin):$PATH
export PGDATA=/var/lib/postgresql/data PGPASSWORD=$POSTGRES_PASSWORD
if [ ! -e "$PGDATA/PG_VERSION" ]; then
  initdb --username supabase_admin --pwfile <(echo "$PGPASSWORD") --encoding UTF8 --no-sync
  echo "host all all all scram-sha-256" >>"$PGDATA/pg_hba.conf"
  pg_ctl start --options "-c listen_addresses="
  psql --username supabase_admin --dbname postgres --set ON_ERROR_STOP=1 \
    --file /etc/first-boot.sql --file /etc/postgresql.schema.sql
  pg_ctl stop
fi
exec postgres -c shared_preload_libraries=pg_stat_statements -c listen_addresses='*' -c fsync=off "${@:4}"
