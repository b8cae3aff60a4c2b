"""Constraints and indexes: their grammar, the names that Postgres gives them, what they imply."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from supabase_evals.scoring.catalog import Index
from supabase_evals.scoring.migrations.static.cursor import Cursor, Name, UnsureError, require
from supabase_evals.scoring.migrations.static.expressions import Expression
from supabase_evals.scoring.migrations.static.state import (
    CONSTRAINTS,
    Part,
    PartKind,
    Relation,
    State,
)
from supabase_evals.scoring.migrations.static.types import INTEGERS, TEXTS, is_ordered
from supabase_evals.scoring.migrations.tokens import MAX_NAME_BYTES

MAX_PARTS = 300
CONSTRAINT_STARTS = ("constraint", "primary", "unique", "check", "foreign")

_SUFFIXES = {
    "primary": "pkey", "unique": "key", "check": "check", "foreign": "fkey", "index": "idx",
    "sequence": "seq",
}  # fmt: skip
_PLATFORM_KEYS: dict[Name, str] = {
    ("auth", "users"): "uuid",
    ("storage", "buckets"): "text",
    ("storage", "objects"): "uuid",
}
_ACTIONS = ("no action", "restrict", "cascade", "set null", "set default")


def add_part(
    state: State, table: Relation, name: str | None, part: Part, named_for: Sequence[str]
) -> Relation:
    require(len(table.parts) < MAX_PARTS, "too many constraints and indexes")
    name = name or _choose_name(state, table, part.kind, named_for)
    require(name not in table.parts, f"the name {name} may be taken")
    if part.index:
        part = replace(part, index=part.index.model_copy(update={"name": name}))
    return state.put(replace(table, parts={**table.parts, name: part}))


def without_part(state: State, table: Relation, name: str) -> Relation:
    parts = {other: part for other, part in table.parts.items() if other != name}
    return state.put(replace(table, parts=parts))


def rename_part(state: State, table: Relation, old: str, new: str) -> None:
    require(old != new, f"the name {new} is taken")
    add_part(state, without_part(state, table, old), new, table.parts[old], ())


def _choose_name(state: State, table: Relation, kind: PartKind, columns: Sequence[str]) -> str:
    for attempt in count():
        first, second = table.name, "_".join(columns)
        suffix = f"{_SUFFIXES[kind]}{attempt or ''}"
        room = MAX_NAME_BYTES - len(suffix) - 1 - bool(second)
        if len((first + second).encode()) > room:
            require((first + second).isascii(), "a long name outside ASCII")
            # Postgres shortens the longer of the two.
            second = second[: max(room // 2, room - len(first))]
            first = first[: room - len(second)]
        key = table.schema, "_".join(filter(None, (first, second, suffix)))
        if kind in CONSTRAINTS and key in state.constraints:
            continue
        if kind in ("check", "foreign") or not (key in state.others or key in state.tables):
            break
    return key[1]


def add_constraint(
    cursor: Cursor,
    state: State,
    table: Relation,
    column: str | None = None,
    *,
    is_inline: bool = False,
) -> Relation:
    """One constraint of the table or, written after its type, of `column`."""
    name = cursor.name() if cursor.take("constraint") else None
    if cursor.take("check"):
        table = _check(cursor.group(), state, table, name)
    elif word := cursor.take("primary key", "unique"):
        kind: PartKind = "unique" if word == "unique" else "primary"
        if not is_inline and cursor.take("using index"):
            index = cursor.name()
            part = table.parts.get(index)
            if not (
                part and part.kind == "index" and part.is_plain and part.index and part.index.unique
            ):
                raise UnsureError(f"{index} may not do for a key")
            columns, name = part.index.columns, name or index
            table = without_part(state, table, index)
        else:
            columns = (column,) if column else cursor.names()
        is_twin = any(
            part.kind in CONSTRAINTS and part.index and part.index.columns == columns
            for part in table.parts.values()
        )
        if is_inline and is_twin:
            # Postgres merges the two.
            require(kind == "unique" and not name, "two keys on the same columns")
            return table
        table = _key(state, table, name, kind, columns)
    else:
        if not column:
            cursor.expect("foreign key")
        table = _foreign_key(cursor, state, table, name, (column,) if column else cursor.names())
        if cursor.take("deferrable"):
            cursor.take("initially deferred", "initially immediate")
    return table


def _check(cursor: Cursor, state: State, table: Relation, name: str | None) -> Relation:
    keys = [token.key for token in cursor.rest if token.key not in ("(", ")")]
    expression = Expression(cursor, state, table.columns)
    require(expression.whole().type == "boolean", "a check that is no condition")
    require(keys[1:] != ["is", "not", "null"], "a check that stands for NOT NULL")
    require(not state.may_have_rows(table), "rows may break the check")
    uses = frozenset(expression.uses)
    return add_part(state, table, name, Part("check", uses), list(uses) if len(uses) == 1 else ())


def _key(
    state: State, table: Relation, name: str | None, kind: PartKind, columns: tuple[str, ...]
) -> Relation:
    require(not state.may_have_rows(table), "rows may break the key")
    kinds = [kind, *(part.kind for part in table.parts.values())]
    require(kinds.count("primary") <= 1, "a second primary key")
    for column in columns:
        require(column in table.columns, f"{column} may not be a column")
        require(is_ordered(table.columns[column].base_type), f"{column} has no order")
        if kind == "primary":
            table = table.with_column(column, nullable=False)
    index = Index(name="", columns=columns, unique=True)
    part = Part(kind, frozenset(columns), index, is_plain=True)
    return add_part(state, table, name, part, () if kind == "primary" else columns)


def _foreign_key(
    cursor: Cursor, state: State, table: Relation, name: str | None, columns: tuple[str, ...]
) -> Relation:
    cursor.expect("references")
    target_name = cursor.qualified()
    wanted = cursor.names() if cursor.peek("(") else None
    cursor.take("match full", "match simple")
    events = ["on delete", "on update"]
    while event := cursor.take(*events):
        events.remove(event)
        cursor.expect(*_ACTIONS)
    require(not state.may_have_rows(table), "rows may break the foreign key")
    require(set(columns) <= table.columns.keys(), "a foreign key on no column")
    require(not any(table.columns[column].generated for column in columns), "a generated key")
    if target_name in _PLATFORM_KEYS:
        require(wanted in (None, ("id",)), "a Supabase column")
        types, target = [_PLATFORM_KEYS[target_name]], Relation("", "")
    else:
        target = state.table(target_name)
        types = _pin_target(state, target, wanted)
        table = state.tables[table.key]
    require(table.lifetime == target.lifetime, "a key between tables of different lifetimes")
    require(len(types) == len(columns), "keys of different lengths")
    for column, theirs in zip(columns, types, strict=True):
        pair = {table.columns[column].base_type, theirs}
        require(len(pair) == 1 or pair <= set(INTEGERS) or pair <= set(TEXTS), "such key types")
    return add_part(
        state, table, name, Part("foreign", frozenset(columns), target=target.identity), columns
    )


def _pin_target(state: State, target: Relation, wanted: tuple[str, ...] | None) -> list[str]:
    keys = [
        part.index.columns
        for part in target.parts.values()
        if part.index and part.index.unique and part.is_plain
        if (part.index.columns == wanted if wanted else part.kind == "primary")
    ]
    require(keys, f"{target.name} may have no such key")
    state.put(replace(target, is_referenced=True, pinned=target.pinned | set(keys[0])))
    return [target.columns[column].base_type for column in keys[0]]
