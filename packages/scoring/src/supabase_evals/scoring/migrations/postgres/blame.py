"""Tells an error that any Supabase database would raise from one that only our stand-in does."""

import re
from bisect import bisect

from supabase_evals.scoring.catalog import PLATFORM_SCHEMAS
from supabase_evals.scoring.migrations.postgres.execution import Rejection
from supabase_evals.scoring.migrations.statements import parse, with_code
from supabase_evals.scoring.migrations.tokens import UnreadableSqlError

_SUPABASE_POSTGRES = 170000

# A lost connection, resources, intervention, the operating system, a fault of the server.
_TROUBLE = ("08", "53", "57", "58", "XX")
_NO_PRIVILEGE = "42501"
_NO_COLUMN = "42703"
_NO_OBJECT = ("3F000", "42704", "42883", "42P01")

_SCHEMAS = "|".join(PLATFORM_SCHEMAS)
# The prelude has every function of `auth`, so one that is missing there is a mistake.
_PLATFORM_OBJECT = re.compile(
    rf'(?!function auth\.).*(?:\b(?:{_SCHEMAS})\.|schema "(?:{_SCHEMAS})"'
    r'|role "(?:supabase_|pgsodium_|pgbouncer)|pg_stat_statements|collation )'
)
_PLATFORM_TABLE = re.compile(
    r"(?<!references )\b(?:auth|storage) ?\. ?(?:users|identities|mfa_factors|buckets|objects)\b"
)
# As it shows in the message or in the statement.
_NEWER_THAN_15 = re.compile(
    r'privilege type "maintain"|subquery in FROM must have an alias'
    r'|trailing junk after numeric literal at or near "(?:0[box]|[0-9.]+_)'
    r"|function (?:date_(?:add|subtract)\(timestamp|random\(\w|to_(?:bin|oct)\(|uuid_extract_)"
    r"|\b(?:transaction_timeout|any_value|array_sample|array_shuffle|random_normal|system_user"
    r"|pg_input_is_valid|json_(?:table|exists|query|value|scalar|serialize|array|object)"
    r"|json_(?:array|object)agg|is (?:not )?json|set expression|at local|by source"
    r"|storage (?:plain|external|extended|main|default))\b"
)


def excuse(rejection: Rejection, sql: str, server_version: int) -> str | None:
    """What the stand-in lacks, if that may be why it rejected `sql`."""
    state, message = rejection.sqlstate, rejection.message
    if not state or state.startswith(_TROUBLE):
        return "the means to finish it"
    if state == _NO_PRIVILEGE:
        return "a privilege"
    if re.match(r'extension ".*" (is not available|does not exist|has no installation)', message):
        return "an extension"
    if state in _NO_OBJECT and _PLATFORM_OBJECT.match(message):
        return "a Supabase object"
    if state == _NO_COLUMN and _PLATFORM_TABLE.search(_culprit(rejection, sql)):
        return "a column of a Supabase table"
    is_unrecognised = state in ("42601", "42704", "42883") or "system_user" in message
    may_be_newer = is_unrecognised and server_version < _SUPABASE_POSTGRES
    if may_be_newer and _NEWER_THAN_15.search(f"{message}\n{_culprit(rejection, sql)}"):
        return "a feature of Postgres 17"
    return None


def _culprit(rejection: Rejection, sql: str) -> str:
    """The tokens of the statement that failed. A comment, or its neighbour, excuses nothing."""
    try:
        statements = [statement.tokens for statement in parse(sql) if statement.tokens]
    except UnreadableSqlError:
        return sql.lower()
    index = rejection.completed
    if rejection.position is not None:
        index = bisect(statements, rejection.position, key=lambda tokens: tokens[0].start) - 1
    failed = statements[index : index + 1]
    words = (token.text for tokens in failed for token in with_code(tokens))
    return " ".join([*words, rejection.inner_sql]).lower()
