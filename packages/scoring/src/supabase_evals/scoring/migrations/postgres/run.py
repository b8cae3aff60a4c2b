"""Applies files one after another, and notes what each did to the catalog."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import psycopg
from psycopg.pq import TransactionStatus

from supabase_evals.scoring.catalog import Table, read_catalog
from supabase_evals.scoring.migrations.builds import Build, Step
from supabase_evals.scoring.migrations.folder import MigrationFile
from supabase_evals.scoring.migrations.postgres.batches import batches
from supabase_evals.scoring.migrations.postgres.blame import excuse
from supabase_evals.scoring.migrations.postgres.cluster import PATIENCE_SEC, Cluster, NoVerdictError
from supabase_evals.scoring.migrations.postgres.execution import EndlessError, Meter, execute


class _RejectedError(Exception):
    pass


@dataclass
class _Notes:
    cluster: Cluster
    steps: list[Step] = field(default_factory=list)
    pending: list[str] = field(default_factory=list)
    """Files applied since the last step."""
    tables: dict[str, Table] = field(default_factory=dict)

    def take_step(self) -> None:
        found = read_catalog(self.cluster.observer, skip_schemas=())
        after = {table.name: table for table in found if table.name not in self.cluster.prelude}
        changed = tuple(table for name, table in after.items() if self.tables.get(name) != table)
        dropped = tuple(name for name in self.tables if name not in after)
        self.steps.append(Step(files=tuple(self.pending), changed=changed, dropped=dropped))
        self.pending, self.tables = [], after


def apply_files(
    cluster: Cluster,
    files: Sequence[MigrationFile],
    *,
    catalogs: int,
    whole_files: bool,
    file_limit_sec: float,
) -> Build:
    notes, deadline = _Notes(cluster), time.monotonic() + PATIENCE_SEC
    for number, file in enumerate(files, 1):
        try:
            _apply(cluster, file.sql, Meter(cluster, file_limit_sec, deadline), whole_files)
            notes.pending.append(file.name)
            if number == len(files) and not _is_idle(cluster):
                # The CLI hangs up here, and what was never committed is lost.
                cluster.migrator.execute("rollback")
            if len(files) - number < catalogs and _is_idle(cluster):
                notes.take_step()
        except EndlessError:
            ok, what = False, f"did not end within the time limit of {file_limit_sec:g} s"
        except _RejectedError as error:
            ok, what = False, f"does not apply: {error}"
        except (NoVerdictError, psycopg.Error) as error:
            ok, what = None, f"could not be replayed: {error}"
        else:
            continue
        return Build(
            decided_by="postgres",
            ok=ok,
            stopped_at=file.name,
            reason=f"{file.name} {what}",
            steps=tuple(notes.steps),
        )
    return Build(decided_by="postgres", ok=True, steps=tuple(notes.steps))


def _is_idle(cluster: Cluster) -> bool:
    return cluster.migrator.info.transaction_status == TransactionStatus.IDLE


def _apply(cluster: Cluster, sql: str, meter: Meter, whole: bool) -> None:
    # Not through psycopg, which gives up once a file has chosen an encoding that Python lacks.
    execute(cluster, "reset all", meter)
    for batch in [slice(0, None)] if whole else batches(sql):
        if rejection := execute(cluster, sql[batch], meter):
            said = f"{rejection.message} (SQLSTATE {rejection.sqlstate or 'none'})"
            if lacking := excuse(rejection, sql[batch], cluster.observer.info.server_version):
                raise NoVerdictError(f"the replay lacks {lacking}: {said}")
            if rejection.position is not None:
                line = sql.count("\n", 0, batch.start + rejection.position) + 1
                said = f"line {line}: {said}"
            raise _RejectedError(said)
