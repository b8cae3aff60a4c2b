"""How the CLI cuts a file that cannot run as one transaction."""

import re
from itertools import groupby

from supabase_evals.scoring.migrations.statements import Statement, parse
from supabase_evals.scoring.migrations.tokens import UnreadableSqlError

_TRANSACTION_WORDS = ("abort", "begin", "commit", "end", "rollback", "start")
_RUNS_ALONE = re.compile(
    r"(create (unique )?index|drop index|reindex( \S+)*) concurrently\b|(vacuum|cluster)\b"
)


def batches(sql: str) -> list[slice]:
    """The parts of `sql` that the CLI commits one by one.

    It sends CREATE INDEX CONCURRENTLY and the like alone, and so every statement of a file that
    manages its own transactions.
    """
    try:
        statements = [statement for statement in parse(sql) if statement.tokens]
    except UnreadableSqlError:
        return [slice(0, None)]
    is_managed = any(statement.tokens[0].key in _TRANSACTION_WORDS for statement in statements)

    def batch_of(statement: Statement) -> int:
        head = " ".join(token.key for token in statement.tokens[:8])
        return statement.tokens[0].start if is_managed or _RUNS_ALONE.match(head) else -1

    starts = [next(group).tokens[0].start for _, group in groupby(statements, batch_of)][1:]
    return [slice(start, end) for start, end in zip([0, *starts], [*starts, None], strict=True)]
