"""Explaining results: what changed, whose gap a red cell is, and where agents met friction."""

from supabase_evals.framework.analysis.changes import Tally, what_changed
from supabase_evals.framework.analysis.controls import Gap, whose_gap
from supabase_evals.framework.analysis.friction import ArmFriction, CommandFriction, rank_friction

__all__ = [
    "ArmFriction",
    "CommandFriction",
    "Gap",
    "Tally",
    "rank_friction",
    "what_changed",
    "whose_gap",
]
