"""A throwaway Postgres cluster inside a shell, and the two sessions that a replay needs."""

import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from importlib.resources import files

import psycopg
from psycopg import sql

from supabase_evals.scoring.catalog import read_catalog
from supabase_evals.scoring.shell import Shell

PATIENCE_SEC = 300
"""How long the start, or all the files, may take by the clock. Then we blame the machine."""

_SUPERUSER = "supabase_admin"

# The port is forwarded to a loopback that other users of the host share, hence the password.
# The ulimits (KiB of memory, 512-byte blocks of a file) bound what one statement can take.
_START = """
set -eu
bin=$1 port=$2 user=$3
cd "$(mktemp -d)"
cat >password
"$bin/initdb" -D data -U "$user" --pwfile=password -A password -E UTF8 --no-locale \
  --no-sync --wal-segsize=1 >/dev/null
cat >>data/postgresql.conf <<END
listen_addresses = '127.0.0.1'
port = $port
unix_socket_directories = ''
max_connections = 8
max_locks_per_transaction = 4096
shared_buffers = 16MB
dynamic_shared_memory_type = mmap
max_parallel_workers = 0
autovacuum = off
fsync = off
jit = off
max_wal_size = 64MB
temp_file_limit = 512MB
log_min_messages = fatal
log_min_error_statement = panic
END
ulimit -d 524288
ulimit -f 1048576
"$bin/pg_ctl" -D data -l log -t 300 start >/dev/null || { cat log >&2; exit 1; }
"""


class NoVerdictError(Exception):
    """Postgres could not be asked, or gave an answer that says nothing of the files."""


@dataclass(frozen=True)
class Cluster:
    migrator: psycopg.Connection
    """The `postgres` role. Like the CLI's, one connection serves every file."""
    observer: psycopg.Connection
    """The superuser. It sees only what the migrator has committed."""
    prelude: frozenset[str]
    """The tables that were there before any migration."""


@contextmanager
def start_cluster(shell: Shell) -> Iterator[Cluster]:
    """The server lives until the shell ends. Raises NoVerdictError or psycopg.Error."""
    if shell.postgres_bin_dir is None:
        raise NoVerdictError("no server is installed")
    port = 20_000 + secrets.randbelow(10_000)
    admin_password, password = secrets.token_hex(), secrets.token_hex()
    started = shell.run(
        ["sh", "-c", _START, "sh", shell.postgres_bin_dir, str(port), _SUPERUSER],
        timeout_sec=PATIENCE_SEC,
        env={"TZ": "UTC", "LC_ALL": "C"},
        stdin=admin_password.encode(),
    )
    if started.exit_code != 0:
        raise NoVerdictError(started.stderr.strip()[-300:] or f"no answer in {PATIENCE_SEC} s")
    with (
        shell.forward(port) as host_port,
        closing(_connect(host_port, _SUPERUSER, admin_password)) as observer,
    ):
        observer.execute(files(__package__).joinpath("prelude.sql").read_bytes())
        observer.execute(sql.SQL("alter role postgres password {}").format(password))
        observer.execute(f"set statement_timeout = '{PATIENCE_SEC}s'".encode())
        observer.execute("set search_path = pg_catalog")
        prelude = frozenset(table.name for table in read_catalog(observer, skip_schemas=()))
        with closing(_connect(host_port, "postgres", password)) as migrator:
            yield Cluster(migrator, observer, prelude)


def _connect(port: int, user: str, password: str) -> psycopg.Connection:
    # What is left unsaid here, libpq takes from the PG* variables of whoever runs the harness.
    return psycopg.connect(
        host="127.0.0.1",
        hostaddr="127.0.0.1",
        port=port,
        dbname="postgres",
        user=user,
        password=password,
        options="-c jit=off",
        client_encoding="UTF8",
        sslmode="disable",
        gssencmode="disable",
        channel_binding="disable",
        connect_timeout=PATIENCE_SEC,
        autocommit=True,
        prepare_threshold=None,
    )
