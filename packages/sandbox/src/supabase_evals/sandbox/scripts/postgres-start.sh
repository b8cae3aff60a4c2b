#!/bin/sh
# The offline stack's launcher. The CLI passes server arguments, PGDATA and POSTGRES_PASSWORD.
set -eu
if [ ! -f "$PGDATA/PG_VERSION" ]; then
  mkdir -p "$PGDATA"
  cp -R @CLUSTER@/. "$PGDATA"
  chmod -R u+w,go= "$PGDATA"
  printf 'alter role supabase_admin password $pw$%s$pw$\n' "$POSTGRES_PASSWORD" |
    @POSTGRES_BIN@/postgres --single -D "$PGDATA" -F -c exit_on_error=on postgres >/dev/null
fi
# The CLI asks to preload supautils, which stock Postgres lacks. The last setting wins.
exec @POSTGRES_BIN@/postgres "$@" -c shared_preload_libraries=pg_stat_statements -c fsync=off
