"""Holds migration files against the history that a database keeps."""

from collections.abc import Iterable, Sequence

from supabase_evals.scoring.catalog import HistoryRow
from supabase_evals.scoring.migrations.folder import MigrationFile
from supabase_evals.scoring.migrations.statements import same_statements
from supabase_evals.scoring.verdicts import Check, failed, passed, unknown

History = Sequence[HistoryRow] | Check
"""The rows, or the failed or unknown check that says why there are none to read."""


def files_are_recorded(files: Iterable[MigrationFile], history: History) -> Check:
    if isinstance(history, Check):
        return history
    rows = {row.version: row for row in history}
    checks = [_is_recorded(file, rows.get(file.version)) for file in files]
    for status in ("failed", "unknown"):
        if check := next((check for check in checks if check.status == status), None):
            return check
    return passed(f"recorded: {', '.join(check.notes for check in checks)}")


def _is_recorded(file: MigrationFile, row: HistoryRow | None) -> Check:
    if row is None:
        return failed(f"{file.name} is not in the migration history")
    if file.unreadable:
        return failed(f"{file.name} was refused: {file.unreadable}")
    if row.statements is None:
        return failed(f"the history holds version {file.version} with no statements")
    # A statement may end in a line comment, which would swallow a semicolon on its own line.
    same = _is_cut_from(file.sql, row.statements) or same_statements(
        file.sql, "\n;".join(row.statements)
    )
    if same:
        return passed(file.name)
    if not row.statements:
        return failed(f"{file.name} was recorded while it was empty, so the CLI never ran it")
    if same is None:
        return unknown(f"{file.name} could not be compared with its recorded statements")
    return failed(f"{file.name} was recorded with other statements than it has now")


def _is_cut_from(sql: str, statements: Sequence[str]) -> bool:
    """The usual case, which needs no lexer: the file is these very texts, with semicolons."""
    position = 0
    for statement in statements:
        start = sql.find(statement, position)
        if start < 0 or sql[position:start].strip(" \t\r\n") != (";" if position else ""):
            return False
        position = start + len(statement)
    return not sql[position:].strip("; \t\r\n")
