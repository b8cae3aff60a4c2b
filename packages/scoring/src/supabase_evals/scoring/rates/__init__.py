"""Pass rates, and exact tests of whether two of them differ."""

from supabase_evals.scoring.rates.comparison import Change, Direction, compare_rates
from supabase_evals.scoring.rates.rate import Rate

__all__ = ["Change", "Direction", "Rate", "compare_rates"]
