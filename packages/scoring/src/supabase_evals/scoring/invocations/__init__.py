"""What an agent ran, read from its transcript with a real shell parser and from the shim's log."""

from supabase_evals.scoring.invocations.arguments import subcommand
from supabase_evals.scoring.invocations.calls import (
    Invocation,
    all_invocations,
    supabase_invocations,
)
from supabase_evals.scoring.invocations.commands import SimpleCommand, simple_commands
from supabase_evals.scoring.invocations.counts import count_detours, count_direct_ddl

__all__ = [
    "Invocation",
    "SimpleCommand",
    "all_invocations",
    "count_detours",
    "count_direct_ddl",
    "simple_commands",
    "subcommand",
    "supabase_invocations",
]
