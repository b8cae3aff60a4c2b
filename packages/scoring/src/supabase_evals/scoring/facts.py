"""What was seen of a stack, in sentences for a judge."""

from supabase_evals.scoring.checks.rows import has_rows
from supabase_evals.scoring.checks.stacks import stack_is_running
from supabase_evals.scoring.stacks.model import Stack

_QUOTED_ROWS = 10


def stack_facts(stack: Stack, *tables: str) -> list[str]:
    """Whether it runs, on which ports, and what each of `tables` holds."""
    facts = [stack_is_running(stack).notes]
    if stack.database is None:
        return facts
    facts.append(f"the API port of {stack.label} is {stack.api_port or 'not open'}")
    for table in tables:
        facts.append(has_rows(stack, table, at_least=0).notes)
        if (rows := stack.rows(table)) and rows.sample:
            facts.append(f"first rows of {table}: {[dict(r) for r in rows.sample[:_QUOTED_ROWS]]}")
    return facts
