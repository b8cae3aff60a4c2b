"""The definition of a column, in CREATE TABLE and in ADD COLUMN."""

from dataclasses import replace
from typing import NamedTuple

from supabase_evals.scoring.catalog import Column
from supabase_evals.scoring.migrations.static.constraints import (
    CONSTRAINT_STARTS,
    add_constraint,
    add_part,
)
from supabase_evals.scoring.migrations.static.cursor import Cursor, InvalidError, require
from supabase_evals.scoring.migrations.static.expressions import Expression
from supabase_evals.scoring.migrations.static.state import SYSTEM_COLUMNS, Part, Relation, State
from supabase_evals.scoring.migrations.static.types import (
    INTEGERS,
    MOMENTS,
    SERIALS,
    TEXTS,
    Type,
    read_type,
)
from supabase_evals.scoring.migrations.static.values import UNTYPED, Value, fits

MAX_COLUMNS = 1500

_CLAUSE_STARTS = (*CONSTRAINT_STARTS, "references", "not", "null", "default", "generated")


class Later(NamedTuple):
    """A clause that is read once every column of the statement exists."""

    cursor: Cursor
    column: str | None
    is_generation: bool = False


def add_column(cursor: Cursor, state: State, table: Relation, later: list[Later]) -> Relation:
    name, serial = cursor.name(), cursor.take(*SERIALS)
    kind = Type(SERIALS[serial], SERIALS[serial]) if serial else read_type(cursor, state)
    table = with_new_column(state, table, Column(name=name, **kind._asdict()))
    if kind.base_type in TEXTS:
        cursor.take("compression pglz")
        if cursor.take("collate"):
            schema, collation = cursor.qualified()
            is_built_in = schema in (None, "pg_catalog") and collation in ("C", "POSIX", "default")
            require(is_built_in, "such a collation")
    nulls, sources = ["not null"] * bool(serial), ["value"] * bool(serial)
    while not cursor.done:
        start = cursor.mark()
        if cursor.take("constraint"):
            cursor.name()
        if null := cursor.take("not null", "null"):
            nulls.append(null)
        elif cursor.take("default"):
            sources.append("value" if read_default(cursor, state, kind) else "null")
            table = replace(table, defaults=table.defaults | {name})
        elif cursor.peek("generated always as ("):
            cursor.take("generated always as")
            later.append(Later(cursor.group(), name, is_generation=True))
            sources.append(cursor.expect("stored"))
            table = table.with_column(name, generated=True)
        elif cursor.take("generated"):
            table = add_identity(cursor, state, table, name)
            nulls.append("not null")
            sources.append("value")
        else:
            _skip_constraint(cursor)
            later.append(Later(cursor.since(start), name))
    require(len(set(nulls)) <= 1 and len(sources) <= 1, f"clauses of {name} that may conflict")
    if serial:
        table = replace(table, defaults=table.defaults | {name})
        table = add_part(state, table, None, Part("sequence", frozenset({name})), [name])
    if state.may_have_rows(table):
        is_easy = sources == ["value"] or ("not null" not in nulls and sources != ["stored"])
        require(is_easy and not kind.null_refused_by, "rows may have no value for it")
    return state.put(table.with_column(name, nullable=False) if "not null" in nulls else table)


def try_out_column(cursor: Cursor, state: State) -> None:
    """Read a definition that Postgres parses and then skips."""
    savepoint, later = state.savepoint(), list[Later]()
    add_column(cursor, state, Relation("public", "\0"), later)
    require(not later, "a constraint on a column that is skipped")
    state.rollback(savepoint)


def with_new_column(state: State, table: Relation, column: Column) -> Relation:
    require(column.name not in SYSTEM_COLUMNS, f"{column.name} is a system column")
    require(len(table.columns) < MAX_COLUMNS, "too many columns")
    if column.name in table.columns:
        raise InvalidError(f"{table.name} already has a column {column.name}")
    return state.put(replace(table, columns={**table.columns, column.name: column}))


def finish(state: State, table: Relation, later: list[Later]) -> Relation:
    """Read the clauses that were put off, in the order in which Postgres names their parts."""

    def rank(clause: Later) -> int:
        keys = {token.key for token in clause.cursor.rest[:3]}
        order = ("check", "primary", "unique")
        return next((index for index, word in enumerate(order) if word in keys), len(order))

    for clause in sorted(later, key=rank):
        if clause.is_generation and clause.column:
            table = _generate(clause.cursor, state, table, clause.column)
        else:
            table = add_constraint(clause.cursor, state, table, clause.column, is_inline=True)
            clause.cursor.end()
    return table


def read_default(cursor: Cursor, state: State, kind: Type) -> bool:
    """Whether it gives a value that cannot be NULL."""
    start = cursor.mark()
    value = Expression(cursor, state, {}).term()
    require(fits(value, kind, state), f"a default that may not be a {kind.type}")
    words = {token.text for token in cursor.since(start).rest if token.kind != "string"}
    return value != Value(UNTYPED) and words.isdisjoint({"null", "uid"})


def add_identity(cursor: Cursor, state: State, table: Relation, column: str) -> Relation:
    cursor.expect("always as identity", "by default as identity")
    require(table.column(column).type in INTEGERS, "an identity of another type")
    name = None
    if cursor.take("("):
        require(not cursor.peek(")"), "no options")
        if cursor.take("sequence name"):
            schema, name = cursor.qualified()
            require(schema == table.schema, "a sequence in another schema")
        for option in ("start with", "increment by", "no minvalue", "no maxvalue", "cache"):
            if cursor.take(option) and not option.startswith("no"):
                cursor.integer(1, 2**15 - 1)
        cursor.expect(")")
    table = replace(table, identities=table.identities | {column})
    return add_part(state, table, name, Part("sequence", frozenset({column})), [column])


def _skip_constraint(cursor: Cursor) -> None:
    word = cursor.expect("primary key", "unique", "check", "references")
    if word == "check":
        cursor.group()
    elif word == "references":
        cursor.qualified()
        cursor.until(*_CLAUSE_STARTS, "set")
        while cursor.take("set null", "set default"):
            cursor.until(*_CLAUSE_STARTS, "set")


def _generate(cursor: Cursor, state: State, table: Relation, name: str) -> Relation:
    expression, column = Expression(cursor, state, table.columns), table.columns[name]
    value = expression.whole()
    is_plain = not any(table.columns[used].generated for used in expression.uses)
    is_apt = fits(value, Type(column.type, column.base_type), state) and value.type != UNTYPED
    # Converting between dates and timestamps depends on the time zone.
    is_steady = expression.is_immutable and (
        value.type == column.base_type or value.type not in MOMENTS
    )
    require(is_plain and is_apt and is_steady, "such a generated column")
    return state.put(replace(table, pinned=table.pinned | expression.uses))
