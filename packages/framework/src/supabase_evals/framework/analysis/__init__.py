"""Explaining results: what changed, whose gap a red cell is, and where agents met friction."""

from supabase_evals.framework.analysis.changes import Tally, what_changed

__all__ = ["Tally", "what_changed"]
