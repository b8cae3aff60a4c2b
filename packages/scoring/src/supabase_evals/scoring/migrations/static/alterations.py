"""ALTER TABLE."""

from collections.abc import Callable
from dataclasses import replace

from supabase_evals.scoring.migrations.static.columns import (
    Later,
    add_column,
    add_identity,
    finish,
    read_default,
    try_out_column,
)
from supabase_evals.scoring.migrations.static.constraints import (
    CONSTRAINT_STARTS,
    add_constraint,
    rename_part,
    without_part,
)
from supabase_evals.scoring.migrations.static.cursor import Cursor, InvalidError, require
from supabase_evals.scoring.migrations.static.expressions import Expression
from supabase_evals.scoring.migrations.static.state import (
    CONSTRAINTS,
    SYSTEM_COLUMNS,
    TEMPORARY,
    Relation,
    State,
)
from supabase_evals.scoring.migrations.static.types import Type, is_ordered, read_type
from supabase_evals.scoring.migrations.static.values import family

_Action = Callable[[Cursor, State, Relation, str], Relation]

_HARMLESS = (
    "enable row level security", "disable row level security", "force row level security",
    "no force row level security", "replica identity full", "replica identity default",
)  # fmt: skip


def alter_table(cursor: Cursor, state: State) -> None:
    may_be_missing = cursor.take("if exists")
    only, name = cursor.take("only"), cursor.qualified()
    if not only:
        cursor.take("*")
    if name == ("storage", "objects") and cursor.take(*_HARMLESS):
        return cursor.end()
    if may_be_missing and state.resolve(name) is None:
        # It still has to parse, which the fold can vouch for only in the plainest case.
        cursor.expect("add column if not exists", "add column", "add")
        return try_out_column(cursor, state)
    table = state.table(name)
    if cursor.take("rename to"):
        _move(state, table, table.schema, cursor.name())
    elif cursor.take("set schema"):
        _move(state, table, *state.place((cursor.name(), table.name)))
    elif cursor.take("rename constraint"):
        old = _constraint(cursor, table)
        cursor.expect("to")
        rename_part(state, table, old, cursor.name())
    elif cursor.take("rename column", "rename"):
        _rename_column(cursor, state, table)
    else:
        _apply_actions(cursor, state, table)
    return cursor.end()


def _apply_actions(cursor: Cursor, state: State, table: Relation) -> None:
    """Postgres takes the actions kind by kind, whatever their order in the text."""
    actions = [_classify(item) for item in cursor.items()]
    retyped = [column for action, column, _ in actions if action is _retype]
    require(len(set(retyped)) == len(retyped), "a column is retyped twice")
    for action, column, item in sorted(actions, key=lambda entry: _PASSES[entry[0]]):
        table = state.put(action(item, state, table, column))
        item.end()


def _classify(item: Cursor) -> tuple[_Action, str, Cursor]:
    if item.take("alter column", "alter"):
        column = item.name()
        return _ON_COLUMN[item.expect(*_ON_COLUMN)], column, item
    if item.take("add"):
        return _add_constraint if item.peek(*CONSTRAINT_STARTS) else _add_column, "", item
    if item.take("drop"):
        return _drop_constraint if item.take("constraint") else _drop_column, "", item
    return _leave_alone, "", item


def _add_column(cursor: Cursor, state: State, table: Relation, _: str) -> Relation:
    cursor.take("column")
    may_exist = cursor.take("if not exists")
    if may_exist and Cursor(cursor.rest).name() in table.columns:
        try_out_column(cursor, state)
        return table
    later: list[Later] = []
    return finish(state, add_column(cursor, state, table, later), later)


def _add_constraint(cursor: Cursor, state: State, table: Relation, _: str) -> Relation:
    may_wait = any(token.key in ("check", "foreign") for token in cursor.rest[:3])
    table = add_constraint(cursor, state, table)
    if may_wait:
        cursor.take("not valid")
    return table


def _drop_column(cursor: Cursor, state: State, table: Relation, _: str) -> Relation:
    cursor.take("column")
    may_be_missing, name = cursor.take("if exists"), cursor.name()
    cascades = cursor.take("cascade", "restrict") == "cascade"
    if may_be_missing and name not in table.columns and name not in SYSTEM_COLUMNS:
        return table
    return without_column(table, name, cascades=cascades)


def without_column(table: Relation, name: str, *, cascades: bool) -> Relation:
    table.column(name)
    going = [part for part in table.parts.values() if name in part.uses and part.index]
    if table.pinned & {name}.union(*(part.uses for part in going)):
        # A cascade into views and policies changes no table. One into these does.
        has_generated = any(column.generated for column in table.columns.values())
        is_harmless = cascades and not (has_generated or table.is_referenced)
        require(is_harmless, f"something may depend on {name}")
    return replace(
        table,
        columns={other: column for other, column in table.columns.items() if other != name},
        parts={other: part for other, part in table.parts.items() if name not in part.uses},
        defaults=table.defaults - {name},
        identities=table.identities - {name},
    )


def _drop_constraint(cursor: Cursor, state: State, table: Relation, _: str) -> Relation:
    if cursor.take("if exists") and Cursor(cursor.rest).name() not in table.parts:
        cursor.name()
    else:
        name = _constraint(cursor, table)
        part = table.parts[name]
        is_needed = (
            part.index and (table.is_referenced or table.is_used) and part.uses & table.pinned
        )
        require(not is_needed, f"something may depend on {name}")
        table = without_part(state, table, name)
    cursor.take("cascade", "restrict")
    return table


def _drop_not_null(_: Cursor, state: State, table: Relation, name: str) -> Relation:
    in_key = any(part.kind == "primary" and name in part.uses for part in table.parts.values())
    require(not in_key and name not in table.identities, f"{name} is a key or an identity")
    return table.with_column(name, nullable=True)


def _set_not_null(_: Cursor, state: State, table: Relation, name: str) -> Relation:
    require(not (table.column(name).nullable and state.may_have_rows(table)), "rows may hold NULL")
    return table.with_column(name, nullable=False)


def _drop_default(_: Cursor, state: State, table: Relation, name: str) -> Relation:
    require(not table.column(name).generated and name not in table.identities, "it has no default")
    return replace(table, defaults=table.defaults - {name})


def _set_default(cursor: Cursor, state: State, table: Relation, name: str) -> Relation:
    table, column = _drop_default(cursor, state, table, name), table.column(name)
    read_default(cursor, state, Type(column.type, column.base_type))
    return replace(table, defaults=table.defaults | {name})


def _drop_expression(_: Cursor, state: State, table: Relation, name: str) -> Relation:
    require(table.column(name).generated, f"{name} is not generated")
    return table.with_column(name, generated=False)


def _add_identity(cursor: Cursor, state: State, table: Relation, name: str) -> Relation:
    column = table.column(name)
    is_bare = not column.generated and name not in table.defaults | table.identities
    require(is_bare and not column.nullable, f"{name} may not become an identity")
    return add_identity(cursor, state, table, name)


def _drop_identity(cursor: Cursor, state: State, table: Relation, name: str) -> Relation:
    require(name in table.identities, f"{name} is no identity")
    cursor.take("if exists")
    sequences = (
        key for key, part in table.parts.items() if part.kind == "sequence" and name in part.uses
    )
    return replace(
        without_part(state, table, next(sequences)), identities=table.identities - {name}
    )


def _retype(cursor: Cursor, state: State, table: Relation, name: str) -> Relation:
    column, kind = table.column(name), read_type(cursor, state)
    source = column.base_type
    if cursor.take("using"):
        source = Expression(cursor, state, table.columns).whole().type
    require(kind.base_type in (*family(source), "text"), "a cast that may not exist")
    is_alike = kind.base_type in family(column.base_type)
    require(is_alike or name not in table.defaults, "a default that may not convert")
    is_bound = any(name in part.uses and not part.is_plain for part in table.parts.values())
    is_free = not (is_bound or column.generated or name in table.pinned)
    require(is_free, f"something may depend on {name}")
    is_indexed = any(name in part.uses for part in table.parts.values())
    require(not is_indexed or is_ordered(kind.base_type), f"{name} would have no order")
    require(not state.may_have_rows(table), "rows may not convert")
    return table.with_column(name, **kind._asdict())


def _leave_alone(cursor: Cursor, state: State, table: Relation, _: str) -> Relation:
    if cursor.take("owner to"):
        require(cursor.name() == "postgres", "another owner")
    elif cursor.take("validate constraint"):
        kind = table.parts[_constraint(cursor, table)].kind
        require(kind in ("check", "foreign") and not state.may_have_rows(table), "rows may differ")
    else:
        cursor.expect(*_HARMLESS)
    return table


_ON_COLUMN: dict[str, _Action] = {
    "drop not null": _drop_not_null,
    "drop default": _drop_default,
    "drop expression": _drop_expression,
    "drop identity": _drop_identity,
    "set data type": _retype,
    "type": _retype,
    "set not null": _set_not_null,
    "set default": _set_default,
    "add generated": _add_identity,
}
_PASSES: dict[_Action, int] = {
    **dict.fromkeys([_drop_column, _drop_constraint, _drop_not_null, _drop_default], 0),
    **dict.fromkeys([_drop_expression, _drop_identity], 0),
    _retype: 1,
    _add_column: 2,
    _set_not_null: 3,
    _add_constraint: 4,
    _set_default: 5,
    _add_identity: 5,
    _leave_alone: 6,
}


def _constraint(cursor: Cursor, table: Relation) -> str:
    name = cursor.name()
    require(name in table.parts and table.parts[name].kind in CONSTRAINTS, "no such constraint")
    return name


def _move(state: State, table: Relation, schema: str, name: str) -> None:
    require(not state.is_taken((schema, name)), f"the name {name} may be taken")
    require(table.schema != TEMPORARY, "it is temporary")
    state.remove(table)
    state.put(replace(table, schema=schema, name=name))


def _rename_column(cursor: Cursor, state: State, table: Relation) -> None:
    old = cursor.name()
    cursor.expect("to")
    new = cursor.name()
    table = table.with_column(old, name=new)
    require(new not in SYSTEM_COLUMNS, f"{new} is a system column")
    if new in table.columns:
        raise InvalidError(f"{table.name} already has a column {new}")

    def renamed(names: frozenset[str]) -> frozenset[str]:
        return frozenset(new if name == old else name for name in names)

    parts = dict(table.parts)
    for name, part in table.parts.items():
        index = part.index
        if index:
            require(f"lower({old})" not in index.columns, "an index expression on the column")
            columns = tuple(new if column == old else column for column in index.columns)
            index = index.model_copy(update={"columns": columns})
        parts[name] = replace(part, uses=renamed(part.uses), index=index)
    state.put(
        replace(
            table,
            columns={column.name: column for column in table.columns.values()},
            parts=parts,
            defaults=renamed(table.defaults),
            identities=renamed(table.identities),
            pinned=renamed(table.pinned),
        )
    )
