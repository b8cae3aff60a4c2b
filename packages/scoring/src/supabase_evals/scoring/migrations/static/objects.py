"""Schemas, types and extensions: what tables are placed in and made of."""

from dataclasses import replace

from supabase_evals.scoring.catalog import PLATFORM_SCHEMAS, Column
from supabase_evals.scoring.migrations.static.alterations import without_column
from supabase_evals.scoring.migrations.static.cursor import Cursor, require
from supabase_evals.scoring.migrations.static.state import Key, State, UserType
from supabase_evals.scoring.migrations.static.tables import remove_tables
from supabase_evals.scoring.migrations.static.types import read_type, user_type
from supabase_evals.scoring.migrations.tokens import MAX_NAME_BYTES

# Supabase offers these, and none of them makes a table outside Supabase's own schemas.
_EXTENSIONS = frozenset(
    """btree_gin btree_gist citext fuzzystrmatch hstore http ltree moddatetime pg_cron pg_graphql
    pg_jsonschema pg_net pg_trgm pgcrypto pgjwt pgsodium plpgsql supabase_vault unaccent uuid-ossp
    vector""".split()  # noqa: SIM905
)


def create_schema(cursor: Cursor, state: State) -> None:
    may_exist, name = cursor.take("if not exists"), cursor.name()
    if cursor.take("authorization"):
        require(cursor.name() == "postgres", "another owner")
    cursor.end()
    require(
        may_exist if name in state.schemas else not _is_special(name),
        f"the schema {name} may exist",
    )
    state.set(state.schemas, name, True)


def drop_schemas(cursor: Cursor, state: State) -> None:
    may_be_missing, names = cursor.take("if exists"), {cursor.name()}
    while cursor.take(","):
        names.add(cursor.name())
    cascades = cursor.take("cascade", "restrict") == "cascade"
    cursor.end()
    for name in names:
        require(not _is_special(name) and name != "public", "a Supabase schema")
        require(may_be_missing or name in state.schemas, f"there may be no schema {name}")
        state.set(state.schemas, name, None)
    tables = [table for table in state.tables.values() if table.schema in names]
    require(cascades or not (tables or state.routines), "it may not be empty")
    remove_tables(state, tables, cascades=True)
    is_empty = names.isdisjoint(schema for schema, _ in (*state.types, *state.others))
    require(is_empty, "it may hold more than tables")


def _is_special(schema: str) -> bool:
    return schema in PLATFORM_SCHEMAS or schema.startswith(("pg_", "information_schema"))


def create_extension(cursor: Cursor, state: State) -> None:
    cursor.take("if not exists")
    name = cursor.name()
    require(name in _EXTENSIONS, f"the fold does not know the extension {name}")
    cursor.take("with")
    if cursor.take("schema"):
        cursor.name()
    cursor.end()


def create_enum(cursor: Cursor, state: State) -> None:
    key = state.place(cursor.qualified())
    cursor.expect("as enum")
    labels = [_label(item, last=True) for item in cursor.group().items()]
    require(len(set(labels)) == len(labels), "a label is listed twice")
    cursor.end()
    _define(state, key, UserType(labels=dict.fromkeys(labels, "")))


def create_domain(cursor: Cursor, state: State) -> None:
    key = state.place(cursor.qualified())
    cursor.take("as")
    base, refuses_null = read_type(cursor, state), bool(cursor.take("not null"))
    cursor.end()
    require(base.type == base.base_type and "." not in base.type, "a domain over such a type")
    _define(state, key, UserType(base.type, refuses_null))


def alter_type(cursor: Cursor, state: State) -> None:
    key = state.resolve(cursor.qualified()) or ("", "")
    require(key in state.types, "the fold does not know the type")
    known = state.types[key]
    if cursor.take("add value"):
        may_exist, label = cursor.take("if not exists"), _label(cursor)
        require(not known.base and (may_exist or label not in known.labels), "the label may exist")
        if cursor.take("before", "after"):
            require(_label(cursor) in known.labels, "no such label")
        state.set(state.types, key, replace(known, labels={label: state.file, **known.labels}))
    elif cursor.take("rename to"):
        _rename_type(state, key, (key[0], cursor.name()))
    else:
        cursor.expect("owner to")
        require(cursor.name() == "postgres", "another owner")
    cursor.end()


def drop_type(cursor: Cursor, state: State) -> None:
    may_be_missing, key = cursor.take("if exists"), state.resolve(cursor.qualified())
    cascades = cursor.take("cascade", "restrict") == "cascade"
    cursor.end()
    if key is None or key not in state.types:
        return require(key is None and may_be_missing, "the fold does not know the type")
    for table, column in _columns_of(state, key):
        require(cascades, f"{table[1]} uses the type")
        state.put(without_column(state.tables[table], column.name, cascades=True))
    return state.set(state.types, key, None)


def _rename_type(state: State, old: Key, new: Key) -> None:
    known = state.types[old]
    _define(state, new, known)
    state.set(state.types, old, None)
    for table, column in _columns_of(state, old):
        require(not column.type.endswith("[]"), "an array of the type")
        state.put(state.tables[table].with_column(column.name, **user_type(new, known)._asdict()))


def _columns_of(state: State, key: Key) -> list[tuple[Key, Column]]:
    spellings = (printed := user_type(key).type, f"{printed}[]")
    return [
        (place, column)
        for place, table in state.tables.items()
        for column in table.columns.values()
        if column.type in spellings
    ]


def _define(state: State, key: Key, defined: UserType) -> None:
    user_type(key)
    require(not state.is_taken(key), f"the name {key[1]} may be taken")
    state.set(state.types, key, defined)


def _label(cursor: Cursor, *, last: bool = False) -> str:
    label = cursor.token("string").text
    require(len(label.encode()) <= MAX_NAME_BYTES, "a label that is too long")
    if last:
        cursor.end()
    return label
