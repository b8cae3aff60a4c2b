"""Reads a type from its source tokens, against a list of what Postgres has."""

import re
from typing import NamedTuple

from supabase_evals.scoring.migrations.static.cursor import RESERVED, Cursor, UnsureError, require
from supabase_evals.scoring.migrations.static.state import Key, State, UserType

TIMESTAMP = "timestamp without time zone"
TIMESTAMPTZ = "timestamp with time zone"
VARCHAR = "character varying"

INTEGERS = ("smallint", "integer", "bigint")
NUMBERS = (*INTEGERS, "numeric", "real", "double precision")
TEXTS = ("text", VARCHAR, "character")
MOMENTS = ("date", TIMESTAMP, TIMESTAMPTZ)

_UNORDERED = "box circle json jsonpath line lseg path point polygon xml"
_PLAIN = f"""{_UNORDERED} bytea cidr date daterange inet int4range int8range interval jsonb macaddr
    macaddr8 money name numeric numrange oid text tsquery tsrange tstzrange tsvector uuid"""

# By the name in the catalog, which may be quoted or follow `pg_catalog.`.
_CATALOG = {name: name for name in _PLAIN.split()} | {
    "bool": "boolean", "int2": "smallint", "int4": "integer", "int8": "bigint", "float4": "real",
    "float8": "double precision", "varchar": VARCHAR, "varbit": "bit varying", "char": '"char"',
    "timestamp": TIMESTAMP, "timestamptz": TIMESTAMPTZ, "time": "time without time zone",
    "timetz": "time with time zone",
}  # fmt: skip
# Spellings that exist only in the grammar. Longer ones come first.
_KEYWORDS = {
    "smallint": "smallint", "int": "integer", "integer": "integer", "bigint": "bigint",
    "real": "real", "double precision": "double precision", "boolean": "boolean",
    "decimal": "numeric", "dec": "numeric", "character varying": VARCHAR, "char varying": VARCHAR,
    "character": "character", "char": "character", "bit varying": "bit varying", "bit": "bit",
}  # fmt: skip
_INTERVAL_FIELDS = (
    "year to month", "day to hour", "day to minute", "day to second", "hour to minute",
    "hour to second", "minute to second", "year", "month", "day", "hour", "minute", "second",
)  # fmt: skip
SERIALS = {
    "smallserial": "smallint", "serial2": "smallint", "serial": "integer", "serial4": "integer",
    "bigserial": "bigint", "serial8": "bigint",
}  # fmt: skip

# A type of one of these names would be hidden by a built-in one, or be printed in quotes.
_SPOKEN_FOR = re.compile(
    r"""_.*|pg_.*|any.*|reg(class|collation|config|dictionary|namespace|oper|operator|proc|procedure
    |role|type)|.*(multirange|_handler)|aclitem|bpchar|cid|cstring|event_trigger|gtsvector|internal
    |int2vector|oidvector|record|refcursor|tid|trigger|txid_snapshot|unknown|void|xid8?|between
    |coalesce|exists|extract|float|greatest|grouping|inout|json_.*|least|merge_action|national|nchar
    |none|normalize|nullif|out|overlay|position|precision|row|setof|substring|treat|trim|values
    |double|xml.*""",
    re.VERBOSE,
)


class Type(NamedTuple):
    """The fields of a column that come from its type."""

    type: str
    base_type: str
    null_refused_by: str | None = None


def is_free(name: str) -> bool:
    """Whether a user's type of this name can be found, and is printed, as it is written."""
    lists = (_CATALOG, _KEYWORDS, SERIALS, RESERVED)
    return not (_SPOKEN_FOR.fullmatch(name) or any(name in words for words in lists))


def is_ordered(base_type: str) -> bool:
    return base_type.removesuffix("[]") not in _UNORDERED.split()


def user_type(key: Key, defined: UserType | None = None) -> Type:
    require(is_free(key[1]) and (key[0] == "public" or is_free(key[0])), "an ambiguous type name")
    schema, name = (
        part if re.fullmatch("[a-z_][a-z0-9_]*", part) else '"' + part.replace('"', '""') + '"'
        for part in key
    )
    return Type(
        name if schema == "public" else f"{schema}.{name}",
        (defined and defined.base) or f"{schema}.{name}",
        f"domain {key[1]}" if defined and defined.refuses_null else None,
    )


def read_type(cursor: Cursor, state: State) -> Type:
    if element := _spelt_in_grammar(cursor):
        return _array_of(element) if _brackets(cursor) else element
    schema, name = cursor.qualified()
    if schema in (None, "pg_catalog") and name in _CATALOG:
        element = _modified(cursor, _CATALOG[name])
        return _array_of(element) if _brackets(cursor) else element
    if schema in (None, "pg_catalog") and name[0] == "_" and name[1:] in _CATALOG:
        return _array_of(Type(_CATALOG[name[1:]], _CATALOG[name[1:]]))
    key = state.resolve((schema, name))
    if key is None or key not in state.types:
        raise UnsureError(f"the fold does not know the type {name}")
    return _array_of(user_type(key)) if _brackets(cursor) else user_type(key, state.types[key])


def _array_of(element: Type) -> Type:
    return Type(f"{element.type}[]", f"{element.base_type}[]")


def _brackets(cursor: Cursor) -> bool:
    if cursor.take("array ["):
        cursor.integer(0, 2**31 - 1)
        return bool(cursor.expect("]"))
    if not cursor.peek("["):
        return bool(cursor.take("array"))
    while cursor.take("["):
        if not cursor.peek("]"):
            cursor.integer(0, 2**31 - 1)
        cursor.expect("]")
    return True


def _spelt_in_grammar(cursor: Cursor) -> Type | None:
    if word := cursor.take("timestamp", "time"):
        precision = _precision(cursor)
        zone = cursor.take("with time zone", "without time zone") or "without time zone"
        return Type(f"{word}{precision} {zone}", f"{word} {zone}")
    if cursor.take("interval"):
        fields = cursor.take(*_INTERVAL_FIELDS)
        precision = _precision(cursor) if not fields or fields.endswith("second") else ""
        return Type(f"interval {fields}".strip() + precision, "interval")
    if cursor.take("float"):
        bits = _argument(cursor, 1, 53) or 53
        name = "real" if bits <= 24 else "double precision"
        return Type(name, name)
    keyword = cursor.take(*_KEYWORDS)
    return _modified(cursor, _KEYWORDS[keyword]) if keyword else None


def _modified(cursor: Cursor, base: str) -> Type:
    if base.startswith("time"):
        word, zone = base.split(" ", 1)
        return Type(f"{word}{_precision(cursor)} {zone}", base)
    if base == "numeric" and cursor.take("("):
        precision = cursor.integer(1, 1000)
        scale = cursor.integer(0, precision) if cursor.take(",") else 0
        cursor.expect(")")
        return Type(f"numeric({precision},{scale})", base)
    if base in (VARCHAR, "character", "bit", "bit varying"):
        length = _argument(cursor, 1, 10_485_760) or (None if "varying" in base else 1)
        return Type(f"{base}({length})" if length else base, base)
    return Type(base, base)


def _precision(cursor: Cursor) -> str:
    digits = _argument(cursor, 0, 1000)
    return "" if digits is None else f"({min(digits, 6)})"


def _argument(cursor: Cursor, least: int, most: int) -> int | None:
    if not cursor.take("("):
        return None
    value = cursor.integer(least, most)
    cursor.expect(")")
    return value
