"""CREATE TABLE and DROP TABLE, and the definition of a column."""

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
from supabase_evals.scoring.migrations.static.types import INTEGERS, SERIALS, Type, read_type
from supabase_evals.scoring.migrations.static.values import UNTYPED, Value, fits

MAX_COLUMNS = 1500

_CLAUSE_STARTS = (*CONSTRAINT_STARTS, "references", "not", "null", "default", "generated")
_SEQUENCE_DEFAULTS = (
    "start with 1", "increment by 1", "no minvalue", "no maxvalue", "cache 1",
)  # fmt: skip


class Later(NamedTuple):
    """A clause that is read once every column of the statement exists."""

    cursor: Cursor
    column: str | None
    is_generation: bool = False


def create_table(cursor: Cursor, state: State) -> None:
    may_exist = cursor.take("if not exists")
    key = state.place(cursor.qualified())
    body = cursor.group()
    cursor.end()
    exists, savepoint = key in state.tables, state.savepoint()
    if exists and not may_exist:
        raise InvalidError(f"the table {key[1]} already exists")
    # Postgres reads a definition that it then skips, so it is tried out under a spare name.
    table = state.put(Relation(key[0], "\0") if exists else Relation(*key))
    later: list[Later] = []
    try:
        for item in [] if body.done else body.items():
            if item.take("like"):
                table = _like(item, state, table)
            elif item.peek(*CONSTRAINT_STARTS):
                later.append(Later(item, None))
            else:
                table = add_column(item, state, table, later)
        finish(state, table, later)
    except InvalidError as error:
        require(not exists, str(error))
        raise
    if exists:
        state.rollback(savepoint)


def drop_tables(cursor: Cursor, state: State) -> None:
    may_be_missing = cursor.take("if exists")
    names = [cursor.qualified()]
    while cursor.take(","):
        names.append(cursor.qualified())
    cursor.take("cascade", "restrict")
    cursor.end()
    tables = [state.table(name) for name in names if not may_be_missing or state.resolve(name)]
    for table in {table.key: table for table in tables}.values():
        require(not table.is_used, f"something may depend on {table.name}")
        state.remove(table)


def add_column(cursor: Cursor, state: State, table: Relation, later: list[Later]) -> Relation:
    name = cursor.name()
    serial = cursor.take(*SERIALS)
    kind = Type(SERIALS[serial], SERIALS[serial]) if serial else read_type(cursor, state)
    table = _with_new(state, table, Column(name=name, type=kind.type, base_type=kind.base_type))
    nulls, sources = ["not null"] * bool(serial), ["serial"] * bool(serial)
    while not cursor.done:
        start = cursor.rest
        if cursor.take("constraint"):
            cursor.name()
        if null := cursor.take("not null", "null"):
            nulls.append(null)
        elif cursor.take("default"):
            sources.append("default" if read_default(cursor, state, kind) else "null")
            table = state.put(replace(table, defaults=table.defaults | {name}))
        elif cursor.peek("generated always as ("):
            cursor.take("generated always as")
            later.insert(0, Later(cursor.group(), name, is_generation=True))
            sources.append(cursor.expect("stored"))
            table = state.put(table.with_column(name, generated=True))
        elif cursor.take("generated"):
            table = add_identity(cursor, state, table, name)
            nulls.append("not null")
            sources.append("identity")
        else:
            _skip_constraint(cursor)
            later.append(Later(Cursor(start[: len(start) - len(cursor.rest)]), name))
    require(len(set(nulls)) <= 1 and len(sources) <= 1, f"clauses of {name} that may conflict")
    if serial:
        table = replace(table, defaults=table.defaults | {name})
        table = add_part(state, table, None, Part("sequence", frozenset({name})), [name])
    if state.may_have_rows(table):
        is_filled = sources in (["default"], ["serial"], ["identity"])
        require(is_filled or ("not null" not in nulls and sources != ["stored"]), "rows may exist")
    return state.put(table.with_column(name, nullable="not null" not in nulls))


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
            table = add_constraint(clause.cursor, state, table, clause.column)
            clause.cursor.end()
    return table


def read_default(cursor: Cursor, state: State, kind: Type) -> bool:
    """Whether it gives a value that cannot be NULL."""
    keys = {token.text for token in cursor.rest[:8] if token.kind != "string"}
    starts_null = cursor.peek("null", "( null")
    value = Expression(cursor, state, {}).term()
    require(fits(value, kind, state), f"a default that may not be a {kind.type}")
    return not starts_null and value != Value(UNTYPED) and "uid" not in keys


def add_identity(cursor: Cursor, state: State, table: Relation, column: str) -> Relation:
    cursor.expect("always as identity", "by default as identity")
    require(table.column(column).type in INTEGERS, "an identity of another type")
    name = None
    if cursor.take("("):
        if cursor.take("sequence name"):
            schema, name = cursor.qualified()
            require(schema == table.schema, "a sequence in another schema")
        for option in _SEQUENCE_DEFAULTS:
            if cursor.take(option.removesuffix(" 1")) and option.endswith("1"):
                cursor.integer(1, 2**15 - 1)
        require(name or not cursor.peek(")"), "no options")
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


def _with_new(state: State, table: Relation, column: Column) -> Relation:
    require(column.name not in SYSTEM_COLUMNS, f"{column.name} is a system column")
    require(len(table.columns) < MAX_COLUMNS, "too many columns")
    if column.name in table.columns:
        raise InvalidError(f"{table.name} already has a column {column.name}")
    return state.put(replace(table, columns={**table.columns, column.name: column}))


def _like(cursor: Cursor, state: State, table: Relation) -> Relation:
    source = state.table(cursor.qualified())
    require(source.key != table.key, "a table like itself")
    keeps_generated = bool(cursor.take("including generated"))
    cursor.end()
    for column in source.columns.values():
        generated = column.generated and keeps_generated
        table = _with_new(state, table, column.model_copy(update={"generated": generated}))
        if generated:
            table = state.put(replace(table, pinned=table.pinned | source.columns.keys()))
    return table


def _generate(cursor: Cursor, state: State, table: Relation, name: str) -> Relation:
    plain = {other: column for other, column in table.columns.items() if not column.generated}
    expression, column = Expression(cursor, state, plain), table.columns[name]
    value = expression.whole()
    require(expression.is_immutable and value.type == column.base_type, "such a generated column")
    return state.put(replace(table, pinned=table.pinned | expression.uses))
