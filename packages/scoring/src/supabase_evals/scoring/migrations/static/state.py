"""The database as the fold pictures it, with an undo log for transactions."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, Literal, TypeVar

from supabase_evals.scoring.catalog import PLATFORM_SCHEMAS, Column, Index
from supabase_evals.scoring.migrations.static.cursor import InvalidError, Name, require

K = TypeVar("K")
V = TypeVar("V")

Key = tuple[str, str]
PartKind = Literal["primary", "unique", "check", "foreign", "index", "sequence"]

DEFAULT_PATH = ("$user", "public", "extensions")
TEMPORARY = "pg_temp"
CONSTRAINTS = ("primary", "unique", "check", "foreign")


@dataclass(frozen=True)
class Part:
    """A constraint, index or sequence. It goes when its table or a column that it uses does."""

    kind: PartKind
    uses: frozenset[str]
    index: Index | None = None
    is_plain: bool = False
    """An ascending btree on bare columns, such as a key may be made of."""
    target: object = None
    """The identity of the table that a foreign key refers to."""


@dataclass(frozen=True)
class Relation:
    """A table. Values are never changed in place, so the undo log can keep the old ones."""

    schema: str
    name: str
    lifetime: str = "permanent"
    identity: object = field(default_factory=object)
    """Stays the same through renames."""
    columns: Mapping[str, Column] = field(default_factory=dict)
    parts: Mapping[str, Part] = field(default_factory=dict)
    defaults: frozenset[str] = frozenset()
    identities: frozenset[str] = frozenset()
    pinned: frozenset[str] = frozenset()
    """Columns on which a view, a policy or the like may depend."""
    is_used: bool = False
    """A view or the like may depend on it."""
    is_referenced: bool = False
    """A foreign key may refer to it."""
    has_rows: bool = False
    """It may have rows."""

    @property
    def key(self) -> Key:
        return self.schema, self.name

    def column(self, name: str) -> Column:
        require(name not in SYSTEM_COLUMNS, f"{name} is a system column")
        if name not in self.columns:
            raise InvalidError(f"{self.name} has no column {name}")
        return self.columns[name]

    def with_column(self, name: str, /, **changes: object) -> "Relation":
        column = self.column(name).model_copy(update=changes)
        return replace(self, columns={**self.columns, name: column})


@dataclass(frozen=True)
class UserType:
    base: str | None = None
    """Set for a domain."""
    refuses_null: bool = False
    labels: Mapping[str, str] = field(default_factory=dict)
    """An enum's labels, each with the file that added it later, which cannot use it yet."""


SYSTEM_COLUMNS = frozenset({"cmax", "cmin", "ctid", "tableoid", "xmax", "xmin"})


class State:
    """Read the dictionaries freely; change them only through `set`."""

    def __init__(self) -> None:
        self.file = ""
        self.is_alone = False
        """The file has only one statement."""
        self.schemas: dict[str, bool] = {"public": True, "extensions": True}
        self.tables: dict[Key, Relation] = {}
        self.types: dict[Key, UserType] = {}
        self.others: dict[Key, str] = {}
        """The other names in the tables' namespace, each with its table or ""."""
        self.constraints: dict[Key, int] = {}
        self.routines: dict[str, bool] = {}
        self.paths: dict[Literal["session", "local"], tuple[str, ...]] = {}
        self.flags: dict[Literal["may_run_ddl", "writes_indirectly", "rows_anywhere"], bool] = {}
        self.fleeting: dict[str, bool] = {}
        """Temporary tables that may have gone with their transaction or their session."""
        self.touched = set[Key]()
        self._undo: list[tuple[dict[Any, Any], object, object]] = []
        self._logged = set[tuple[int, object]]()
        """What has changed since the last savepoint. Only its first value need be kept."""

    def set(self, mapping: dict[K, V], key: K, value: V | None) -> None:
        if (id(mapping), key) not in self._logged:
            self._logged.add((id(mapping), key))
            self._undo.append((mapping, key, mapping.get(key)))
        _assign(mapping, key, value)

    def savepoint(self) -> int:
        self._logged.clear()
        return len(self._undo)

    def rollback(self, savepoint: int = 0) -> None:
        self._logged.clear()
        while len(self._undo) > savepoint:
            _assign(*self._undo.pop())

    def commit(self) -> None:
        self._undo.clear()
        self._logged.clear()
        self.paths.pop("local", None)

    @property
    def path(self) -> list[str]:
        path = self.paths.get("local", self.paths.get("session", DEFAULT_PATH))
        names = ("postgres" if name == "$user" else name for name in path)
        return [name for name in names if name in self.schemas or name in PLATFORM_SCHEMAS]

    def place(self, name: Name) -> Key:
        """Where a new object of this name goes."""
        schema = name[0] or next(iter(self.path), "")
        require(schema in self.schemas and schema not in PLATFORM_SCHEMAS, "an unknown schema")
        return schema, name[1]

    def is_taken(self, key: Key) -> bool:
        return key in self.tables or key in self.others or key in self.types

    def resolve(self, name: Name) -> Key | None:
        """What the name refers to. None only if it is certain that nothing has it."""
        schema, bare = name
        require(not (schema or bare).startswith("pg_"), "it may be a system catalog")
        require(bare not in self.fleeting, "it may be a temporary table")
        for candidate in [schema] if schema else [TEMPORARY, *self.path]:
            if self.is_taken((candidate, bare)):
                return candidate, bare
            is_open = candidate in PLATFORM_SCHEMAS or candidate == "information_schema"
            require(not is_open or (candidate == "extensions" and not schema), "a Supabase object")
        return None

    def table(self, name: Name) -> Relation:
        key = self.resolve(name)
        if key is None:
            raise InvalidError(f"there is no table {name[1]}")
        require(key in self.tables, f"{name[1]} is not a table")
        return self.tables[key]

    def tables_named(self, names: Collection[str]) -> list[Relation]:
        """Every table that a statement with these names in it may mean."""
        schemas = {TEMPORARY, *self.path, *(name for name in names if name in self.schemas)}
        return [self.tables[key] for key in product(schemas, names) if key in self.tables]

    def may_have_rows(self, table: Relation) -> bool:
        return table.has_rows or "rows_anywhere" in self.flags

    def put(self, table: Relation) -> Relation:
        old = self.tables.get(table.key)
        require("." not in table.schema, "a dot in a schema's name")
        if old is None:
            require(not self.is_taken(table.key), f"the name {table.name} may be taken")
        self.set(self.tables, table.key, table)
        if old is None or old.parts is not table.parts:
            self._register(table, old.parts if old else {}, table.parts)
        self.touched.add(table.key)
        return table

    def remove(self, table: Relation) -> None:
        self._register(table, table.parts, {})
        self.set(self.tables, table.key, None)
        self.touched.add(table.key)

    def _register(self, table: Relation, old: Mapping[str, Part], new: Mapping[str, Part]) -> None:
        for parts, others, change in ((old, new, -1), (new, old, 1)):
            for name in sorted(parts.keys() - others.keys()):
                key, kind = (table.schema, name), parts[name].kind
                if kind in CONSTRAINTS:
                    self.set(self.constraints, key, self.constraints.get(key, 0) + change or None)
                if kind not in ("check", "foreign"):
                    require(change < 0 or not self.is_taken(key), f"the name {name} may be taken")
                    self.set(self.others, key, table.name if change > 0 else None)


def _assign(mapping: dict[K, V], key: K, value: V | None) -> None:
    if value is None:
        mapping.pop(key, None)
    else:
        mapping[key] = value
