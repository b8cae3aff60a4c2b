"""Replays migrations in a real Postgres, the only proof that they apply."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

from supabase_evals.scoring.migrations.builds import Build, refusal
from supabase_evals.scoring.migrations.folder import MigrationFile
from supabase_evals.scoring.shell import Shell

FILE_LIMIT_SEC = 10.0
CATALOGS = 50


def replay(
    files: Sequence[MigrationFile],
    fresh_shell: Callable[[], AbstractContextManager[Shell]],
    *,
    catalogs: int = CATALOGS,
    whole_files: bool = False,
    file_limit_sec: float = FILE_LIMIT_SEC,
) -> Build:
    """Apply `files` to a new cluster in `fresh_shell`, which must end its processes on exit.

    The catalog is read after each of the last `catalogs` files, and earlier files share one step:
    a reading takes longer as tables add up. `whole_files` makes each file one transaction, even
    where today's CLI would cut it. What `fresh_shell` raises is passed on.
    """
    if refused := refusal(files):
        return refused
    import psycopg

    from supabase_evals.scoring.migrations.postgres.cluster import NoVerdictError, start_cluster
    from supabase_evals.scoring.migrations.postgres.run import apply_files

    try:
        with fresh_shell() as shell, start_cluster(shell) as cluster:
            return apply_files(
                cluster,
                files,
                catalogs=catalogs,
                whole_files=whole_files,
                file_limit_sec=file_limit_sec,
            )
    except (NoVerdictError, psycopg.Error) as error:
        return Build(decided_by="postgres", ok=None, reason=f"Postgres did not start: {error}")
