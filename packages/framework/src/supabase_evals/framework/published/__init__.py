"""Reading what has been published: exports and the history, ours or the TypeScript original's."""

from supabase_evals.framework.published.history import (
    Night,
    Unscored,
    read_history,
    without_repeats,
)
from supabase_evals.framework.published.rows import Row, read_export

__all__ = ["Night", "Row", "Unscored", "read_export", "read_history", "without_repeats"]
