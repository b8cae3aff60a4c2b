"""The static fold: what migrations build, worked out from their text where that is certain."""

from collections.abc import Sequence

from supabase_evals.scoring.migrations.builds import Build, refusal
from supabase_evals.scoring.migrations.folder import MigrationFile


def fold(files: Sequence[MigrationFile]) -> Build:
    """The tables that `files` build if they apply, which only a replay can prove. No views."""
    from supabase_evals.scoring.migrations.static.folding import fold_files

    return refusal(files) or fold_files(files)
