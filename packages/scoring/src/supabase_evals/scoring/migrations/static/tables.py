"""CREATE TABLE and DROP TABLE."""

from collections.abc import Sequence
from dataclasses import replace

from supabase_evals.scoring.migrations.static.columns import (
    Later,
    add_column,
    finish,
    with_new_column,
)
from supabase_evals.scoring.migrations.static.constraints import CONSTRAINT_STARTS, without_part
from supabase_evals.scoring.migrations.static.cursor import Cursor, InvalidError, require
from supabase_evals.scoring.migrations.static.state import TEMPORARY, Relation, State
from supabase_evals.scoring.migrations.static.types import is_free


def create_table(cursor: Cursor, state: State, *, lifetime: str = "permanent") -> None:
    may_exist, name = cursor.take("if not exists"), cursor.qualified()
    require(lifetime != "temporary" or name[0] is None, "a temporary table with a schema")
    require(lifetime != "temporary" or is_free(name[1]), "its row type would hide a built-in type")
    key = (TEMPORARY, name[1]) if lifetime == "temporary" else state.place(name)
    require(key[1] not in state.fleeting, "a temporary table of that name may be gone")
    body = cursor.group()
    if cursor.take("with ( fillfactor ="):
        cursor.integer(10, 100)
        cursor.expect(")")
    if lifetime == "temporary" and cursor.take("on commit drop"):
        state.set(state.fleeting, key[1], True)
    cursor.end()
    exists, savepoint = key in state.tables, state.savepoint()
    if exists and not may_exist:
        raise InvalidError(f"the table {key[1]} already exists")
    # Postgres reads a definition that it then skips, so it is tried out under a spare name.
    table = state.put(Relation(key[0], "\0" if exists else key[1], lifetime=lifetime))
    try:
        _define(body, state, table)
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
    cascades = cursor.take("cascade", "restrict") == "cascade"
    cursor.end()
    found = [state.table(name) for name in names if not may_be_missing or state.resolve(name)]
    remove_tables(state, list({table.key: table for table in found}.values()), cascades=cascades)


def remove_tables(state: State, tables: Sequence[Relation], *, cascades: bool) -> None:
    for table in tables:
        require(cascades or not table.is_used, f"something may depend on {table.name}")
        state.remove(table)
    targets = {table.identity for table in tables if table.is_referenced}
    for other in list(state.tables.values()) if targets else ():
        for name, part in other.parts.items():
            if part.target in targets:
                require(cascades, f"{other.name} refers to it")
                without_part(state, state.tables[other.key], name)


def _define(body: Cursor, state: State, table: Relation) -> None:
    later: list[Later] = []
    for item in [] if body.done else body.items():
        if item.take("like"):
            table = _like(item, state, table)
        elif item.peek(*CONSTRAINT_STARTS):
            later.append(Later(item, None))
        else:
            table = add_column(item, state, table, later)
    finish(state, table, later)


def _like(cursor: Cursor, state: State, table: Relation) -> Relation:
    source = state.table(cursor.qualified())
    require(source.key != table.key, "a table like its namesake")
    options = set()
    while cursor.take("including"):
        options.add(cursor.expect("generated", "defaults", "comments", "storage"))
    cursor.end()
    for column in source.columns.values():
        require(not column.null_refused_by, "a column with a rule against NULL")
        generated = column.generated and "generated" in options
        table = with_new_column(state, table, column.model_copy(update={"generated": generated}))
        if generated:
            table = replace(table, pinned=table.pinned.union(source.columns))
    if "defaults" in options:
        # The copy's serial columns draw on the source's sequences.
        state.put(replace(source, is_used=True, pinned=source.pinned | source.defaults))
        table = replace(table, defaults=table.defaults | source.defaults)
    return state.put(table)
