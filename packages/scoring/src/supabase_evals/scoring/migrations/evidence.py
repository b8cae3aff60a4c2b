"""What is stored of one migrations folder."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager

from supabase_evals.scoring.migrations.builds import Build
from supabase_evals.scoring.migrations.folder import MigrationFile, migration_files, storable
from supabase_evals.scoring.migrations.postgres import replay
from supabase_evals.scoring.migrations.statements import same_statements
from supabase_evals.scoring.shell import Shell
from supabase_evals.scoring.stored import Stored


class Migrations(Stored):
    files: tuple[MigrationFile, ...] = ()
    """In the order in which the CLI applies them."""
    ignored: tuple[str, ...] = ()
    """Names that the CLI skips."""
    seeded: tuple[MigrationFile, ...] = ()
    """The folder as the agent found it."""
    replay: Build | None = None
    """None when there was nothing to replay, or nowhere to."""

    @property
    def new_files(self) -> tuple[str, ...]:
        seeded = {file.name for file in self.seeded}
        return tuple(file.name for file in self.files if file.name not in seeded)

    @property
    def changed_seed(self) -> tuple[str, ...]:
        """Seeded files that are gone or hold other statements. Layout and comments may change."""
        now = {file.name: file.sql for file in self.files}
        return tuple(
            file.name
            for file in self.seeded
            if file.name not in now or not same_statements(file.sql, now[file.name])
        )


def capture_migrations(
    files: Mapping[str, bytes | str],
    *,
    seeded: Mapping[str, bytes] | None = None,
    fresh_shell: Callable[[], AbstractContextManager[Shell]] | None,
) -> Migrations:
    """Read and replay a folder, given by file name. A `str` says why a file has no bytes."""
    found = migration_files(files)
    return Migrations(
        files=found,
        ignored=tuple(sorted(set(map(storable, files)) - {file.name for file in found})),
        seeded=migration_files(seeded or {}),
        replay=replay(found, fresh_shell) if found and fresh_shell else None,
    )
