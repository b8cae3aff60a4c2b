"""Tells an error that any Supabase database would raise from one that only our stand-in does."""

import re

from supabase_evals.scoring.catalog import PLATFORM_SCHEMAS
from supabase_evals.scoring.migrations.postgres.execution import Rejection

_SUPABASE_POSTGRES = 170000

# A lost connection, resources, intervention, the operating system, a fault of the server.
_TROUBLE = ("08", "53", "57", "58", "XX")
_NO_PRIVILEGE = "42501"
_NO_COLUMN = "42703"
_NO_OBJECT = ("3F000", "42704", "42883", "42P01")

_SCHEMAS = "|".join(PLATFORM_SCHEMAS)
_PLATFORM_OBJECT = re.compile(
    rf'\b(?:{_SCHEMAS})\.|schema "(?:{_SCHEMAS})"|role "(?:supabase_|pgsodium_|pgbouncer)'
    r"|pg_stat_statements|collation "
)
_PLATFORM_TABLE = re.compile(
    r'\b(?:auth|storage)"?\."?(?:users|identities|mfa_factors|buckets|objects)\b', re.IGNORECASE
)
_FOREIGN_KEY = re.compile(r"\breferences\s+[\w\".]+", re.IGNORECASE)
_NEWER_THAN_15 = re.compile(
    r"\b(?:transaction_timeout|maintain|any_value|array_sample|array_shuffle|random_normal"
    r"|system_user|pg_input_is_valid|json_(?:table|exists|query|value|scalar|serialize|array|object)"
    r"|json_(?:array|object)agg|is\s+(?:not\s+)?json|set\s+expression|at\s+local"
    r"|by\s+source|storage\s+(?:plain|external|extended|main|default))\b"
    r"|trailing junk after numeric|subquery in FROM must have an alias",
    re.IGNORECASE,
)


def excuse(rejection: Rejection, sql: str, server_version: int) -> str | None:
    """What the stand-in lacks, if that may be why it rejected `sql`."""
    state, message = rejection.sqlstate, rejection.message
    statement = _around(sql, rejection.position)
    if not state or state.startswith(_TROUBLE):
        return "the means to finish it"
    if state == _NO_PRIVILEGE:
        return "a privilege"
    if re.match(r'extension ".*" (is not available|does not exist|has no installation)', message):
        return "an extension"
    if state in _NO_OBJECT and _PLATFORM_OBJECT.search(message):
        return "a Supabase object"
    if state == _NO_COLUMN and _PLATFORM_TABLE.search(_FOREIGN_KEY.sub("", statement)):
        return "a column of a Supabase table"
    is_unrecognised = state in ("42601", "42704", "42883") or "system_user" in message
    is_older = server_version < _SUPABASE_POSTGRES
    if is_older and is_unrecognised and _NEWER_THAN_15.search(f"{message}\n{statement}"):
        return "a feature of Postgres 17"
    return None


def _around(sql: str, position: int | None) -> str:
    """The text between the semicolons on either side, or all of it when Postgres gave no place."""
    if position is None:
        return sql
    return sql[:position].rpartition(";")[2] + sql[position:].partition(";")[0]
