"""The static fold: what migrations build, worked out from their text where that is certain."""

from collections.abc import Sequence

from supabase_evals.scoring.migrations.builds import Build, refusal
from supabase_evals.scoring.migrations.folder import MigrationFile

MAX_CHARACTERS = 4_000_000


def fold(files: Sequence[MigrationFile]) -> Build:
    """The tables that `files` build if they apply, which only a replay can prove. No views."""
    from supabase_evals.scoring.migrations.static.folding import fold_files

    if refused := refusal(files):
        return refused
    if sum(len(file.sql) for file in files) > MAX_CHARACTERS:
        reason = f"the files are over the static fold's limit of {MAX_CHARACTERS:,} characters"
        return Build(decided_by="static", ok=None, reason=reason)
    return fold_files(files)
