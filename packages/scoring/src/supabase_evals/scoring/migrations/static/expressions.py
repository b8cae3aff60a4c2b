"""Type-checks the everyday expressions of defaults, checks, generated columns and indexes."""

import re
from collections.abc import Mapping

from supabase_evals.scoring.catalog import Column
from supabase_evals.scoring.migrations.static.cursor import Cursor, UnsureError, require
from supabase_evals.scoring.migrations.static.state import State
from supabase_evals.scoring.migrations.static.types import (
    MOMENTS,
    NUMBERS,
    TEXTS,
    TIMESTAMP,
    TIMESTAMPTZ,
    Type,
    is_ordered,
    read_type,
)
from supabase_evals.scoring.migrations.static.values import UNTYPED, Value, family, fits

MAX_DEPTH = 40

_BOOLEAN = Value("boolean")
_CLOCKS = {"current_date": "date", "current_timestamp": TIMESTAMPTZ, "localtimestamp": TIMESTAMP}
_SOURCES = {
    ("pg_catalog", "now"): TIMESTAMPTZ,
    ("pg_catalog", "clock_timestamp"): TIMESTAMPTZ,
    ("pg_catalog", "gen_random_uuid"): "uuid",
    ("extensions", "gen_random_uuid"): "uuid",
    ("extensions", "uuid_generate_v4"): "uuid",
    ("auth", "uid"): "uuid",
}
_OF_TEXT = {
    "length": "integer", "char_length": "integer", "lower": "text", "upper": "text",
    "trim": "text", "btrim": "text",
}  # fmt: skip


class Expression:
    """Reads one expression over `columns`, and notes what it rests on."""

    def __init__(self, cursor: Cursor, state: State, columns: Mapping[str, Column]) -> None:
        self._cursor, self._state, self._columns = cursor, state, columns
        self._depth = 0
        self.uses: set[str] = set()
        self.is_immutable = True

    def whole(self) -> Value:
        value = self._condition()
        self._cursor.end()
        return value

    def term(self, *, zones: bool = False) -> Value:
        """As much as DEFAULT takes without parentheses."""
        left = self._factor(zones)
        while operator := self._cursor.take("+", "-", "*"):
            right = self._factor(zones)
            if left.type in MOMENTS and right.type == "interval" and operator != "*":
                left = Value(TIMESTAMP if left.type == "date" else left.type)
                self.is_immutable &= left.type == TIMESTAMP
                continue
            # Postgres works constants out at once, and they may overflow.
            is_open = self.uses and None in (left.literal, right.literal)
            require(left.type in NUMBERS and right.type in NUMBERS and is_open, "such arithmetic")
            left = Value(max(left.type, right.type, key=NUMBERS.index))
        return left

    def _condition(self) -> Value:
        self._depth += 1
        require(self._depth <= MAX_DEPTH, f"it is nested over the limit of {MAX_DEPTH} levels")
        values = [self._negation()]
        while self._cursor.take("and", "or"):
            values.append(self._negation())
        self._depth -= 1
        if len(values) == 1:
            return values[0]
        require(all(value.type == "boolean" for value in values), "AND or OR on other types")
        return _BOOLEAN

    def _negation(self) -> Value:
        if not self._cursor.take("not"):
            return self._comparison()
        require(self._comparison().type == "boolean", "NOT on another type")
        return _BOOLEAN

    def _comparison(self) -> Value:
        cursor, left = self._cursor, self.term(zones=True)
        if cursor.take("is null", "is not null"):
            return _BOOLEAN
        if cursor.take("in (", "not in ("):
            others = self._list(")")
        elif cursor.take("= any ("):
            array = self._condition()
            cursor.expect(")")
            require(array.type.endswith("[]"), "ANY of something else than an array")
            others = [Value(array.type.removesuffix("[]"))]
        elif cursor.take("between", "not between"):
            others = [self.term()]
            cursor.expect("and")
            others.append(self.term())
        elif cursor.take("like", "ilike", "not like"):
            require(left.type in TEXTS, "LIKE on another type")
            others = [self.term()]
        elif cursor.take("=", "<>", "!=", "<", "<=", ">", ">="):
            others = [self.term()]
        else:
            return left
        require(left.type != UNTYPED and is_ordered(left.type), "a comparison of such a type")
        for other in others:
            if other.type == UNTYPED:
                require(fits(other, Type(left.type, left.type), self._state), "such a literal")
            else:
                require(other.type in family(left.type), "a comparison of different types")
                self.is_immutable &= left.type not in MOMENTS or other.type == left.type
        return _BOOLEAN

    def _list(self, closing: str) -> list[Value]:
        values = [self._condition()]
        while self._cursor.take(","):
            values.append(self._condition())
        self._cursor.expect(closing)
        return values

    def _factor(self, zones: bool) -> Value:
        value = self._atom()
        while self._cursor.take("::"):
            value = self._cast(value, read_type(self._cursor, self._state))
        if zones and self._cursor.take("at time zone"):
            return self._in_zone(self._factor(zones=False), value)
        return value

    def _cast(self, value: Value, target: Type) -> Value:
        base = target.base_type
        is_domain = "." not in base and re.sub(r"\(.*\)", "", target.type) != base
        require(not is_domain, "a cast to a domain")
        if value.literal is not None or value.type == UNTYPED:
            require(fits(value, target, self._state), f"a literal that may not be a {base}")
            return Value(base, value.literal)
        from_text = value.type in TEXTS and base in (*NUMBERS, *MOMENTS, "uuid", "jsonb")
        is_safe = base in family(value.type) or base == "text"
        require(is_safe or (from_text and self.uses), f"a cast to {base}")
        self.is_immutable &= value.type == base or (value.type in TEXTS and base in TEXTS)
        return Value(base)

    def _in_zone(self, zone: Value, moment: Value) -> Value:
        is_utc = zone.type in (UNTYPED, "text") and zone.literal in ("utc", "UTC")
        require(is_utc and moment.type in (TIMESTAMP, TIMESTAMPTZ), "such a time zone")
        return Value(TIMESTAMP if moment.type == TIMESTAMPTZ else TIMESTAMPTZ)

    def _atom(self) -> Value:
        cursor = self._cursor
        if cursor.take("("):
            value = self._condition()
            cursor.expect(")")
            return value
        if cursor.sees("string"):
            return Value(UNTYPED, cursor.token("string").text)
        if cursor.sees("number") or cursor.peek("-"):
            text = cursor.take("-") + cursor.token("number").text
            return Value("integer" if text.isdigit() and len(text) < 10 else "numeric", text)
        if cursor.take("null"):
            return Value(UNTYPED)
        if cursor.take("true", "false"):
            return _BOOLEAN
        if clock := cursor.take(*_CLOCKS):
            self.is_immutable = False
            return Value(_CLOCKS[clock])
        if cursor.take("array [ ] ::"):
            array = read_type(cursor, self._state).base_type
            require(array.endswith("[]"), "an empty array of no array type")
            return Value(array)
        if cursor.take("array ["):
            types = {"text" if item.type == UNTYPED else item.type for item in self._list("]")}
            require(types in ({"text"}, {"integer"}), "an array of such values")
            return Value(f"{types.pop()}[]")
        return self._named()

    def _named(self) -> Value:
        cursor = self._cursor
        is_bare = cursor.sees("word")
        schema, name = cursor.qualified()
        if cursor.take("("):
            require(name != "trim" or (is_bare and not schema), "TRIM is no function")
            return self._call(schema, name)
        if is_bare and not schema and name in ("interval", "date") and cursor.sees("string"):
            return self._cast(Value(UNTYPED, cursor.token("string").text), Type(name, name))
        require(not schema and name in self._columns, f"{name} may not be a column")
        self.uses.add(name)
        return Value(self._columns[name].base_type)

    def _call(self, schema: str | None, name: str) -> Value:
        require(name not in self._state.routines, f"{name} may be the folder's own function")
        if self._cursor.take(")"):
            self.is_immutable = False
            for home in [schema] if schema else ["pg_catalog", *self._state.path]:
                if (home, name) in _SOURCES:
                    return Value(_SOURCES[home, name])
        elif schema in (None, "pg_catalog"):
            arguments = self._list(")")
            if name == "timezone" and len(arguments) == 2:
                return self._in_zone(*arguments)
            if name in _OF_TEXT and len(arguments) == 1 and arguments[0].type in TEXTS:
                return Value(_OF_TEXT[name])
        raise UnsureError(f"the fold does not know this use of {name}()")
