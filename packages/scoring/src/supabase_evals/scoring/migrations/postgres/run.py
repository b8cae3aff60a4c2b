"""Applies files one after another, and notes what each did to the catalog."""

import time
from collections.abc import Iterator, Sequence

import psycopg
from psycopg.pq import TransactionStatus

from supabase_evals.scoring.catalog import Table, read_catalog
from supabase_evals.scoring.migrations.builds import Build, Step
from supabase_evals.scoring.migrations.folder import MigrationFile
from supabase_evals.scoring.migrations.postgres.blame import excuse
from supabase_evals.scoring.migrations.postgres.cluster import (
    PATIENCE_SEC,
    Cluster,
    NoVerdictError,
    start_cluster,
)
from supabase_evals.scoring.migrations.postgres.execution import EndlessError, execute
from supabase_evals.scoring.shell import Shell


class _RejectedError(Exception):
    pass


def apply_files(
    shell: Shell, files: Sequence[MigrationFile], catalogs: int, limit_sec: float
) -> Build:
    steps: list[Step] = []
    begun: list[str] = []
    ok: bool | None = True
    reason = ""
    try:
        with start_cluster(shell) as cluster:
            steps.extend(_steps(cluster, files, begun, catalogs, limit_sec))
    except _RejectedError as error:
        ok, reason = False, f"{begun[-1]} {error}"
    except (NoVerdictError, psycopg.Error) as error:
        ok, reason = None, f"{begun[-1]} could not be replayed: {error}" if begun else str(error)
    stopped_at = begun[-1] if begun and not ok else None
    return Build(
        decided_by="postgres", ok=ok, stopped_at=stopped_at, reason=reason, steps=tuple(steps)
    )


def _steps(
    cluster: Cluster,
    files: Sequence[MigrationFile],
    begun: list[str],
    catalogs: int,
    limit_sec: float,
) -> Iterator[Step]:
    prelude = {table.name for table in read_catalog(cluster.observer, skip_schemas=())}
    deadline = time.monotonic() + PATIENCE_SEC
    before: dict[str, Table] = {}
    described = 0
    for file in files:
        begun.append(file.name)
        if time.monotonic() > deadline:
            raise NoVerdictError(f"the files before it took over {PATIENCE_SEC} s")
        _apply(cluster, file.sql, limit_sec)
        left = len(files) - len(begun)
        if cluster.migrator.info.transaction_status != TransactionStatus.IDLE:
            if left:
                continue
            # The CLI hangs up here, and what was never committed is lost.
            execute(cluster, "rollback", limit_sec)
        if left < catalogs:
            tables = read_catalog(cluster.observer, skip_schemas=())
            after = {table.name: table for table in tables if table.name not in prelude}
            yield Step(
                files=tuple(begun[described:]),
                changed=tuple(table for name, table in after.items() if before.get(name) != table),
                dropped=tuple(name for name in before if name not in after),
            )
            before, described = after, len(begun)


def _apply(cluster: Cluster, sql: str, limit_sec: float) -> None:
    try:
        rejection = execute(cluster, "reset all", limit_sec) or execute(cluster, sql, limit_sec)
    except EndlessError:
        raise _RejectedError(f"did not end within the time limit of {limit_sec:g} s") from None
    if rejection is None:
        return
    said = f"{rejection.message} (SQLSTATE {rejection.sqlstate or 'none'})"
    if lacking := excuse(rejection, sql, cluster.observer.info.server_version):
        raise NoVerdictError(f"the replay lacks {lacking}: {said}")
    if rejection.position is not None:
        line = sql.count("\n", 0, rejection.position) + 1
        said = f"line {line}: {said}"
    raise _RejectedError(f"does not apply: {said}")
