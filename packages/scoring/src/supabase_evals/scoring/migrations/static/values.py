"""What an expression is worth to the fold: a type, and whether it suits another."""

import json
import re
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from supabase_evals.scoring.migrations.static.state import State
from supabase_evals.scoring.migrations.static.types import (
    INTEGERS,
    MOMENTS,
    NUMBERS,
    TEXTS,
    Type,
)

UNTYPED = "unknown"

_LITERALS = {
    "boolean": "true|false|t|f",
    "uuid": "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    "interval": "[0-9]{1,3} (second|minute|hour|day|week|month|year)s?",
    "time without time zone": "([01][0-9]|2[0-3])(:[0-5][0-9]){1,2}",
}
_MOMENT = r"[0-9]{4}-[0-9]{2}-[0-9]{2}([ T][0-9]{2}(:[0-9]{2}){1,2}(Z|[+-]0[0-9])?)?"


class Value(NamedTuple):
    type: str
    """A base type, or UNTYPED for a bare string and for NULL."""
    literal: str | None = None


def family(base_type: str) -> tuple[str, ...]:
    """The types that convert to one another without a cast being written."""
    return next((types for types in (NUMBERS, TEXTS, MOMENTS) if base_type in types), (base_type,))


def fits(value: Value, target: Type, state: State) -> bool:
    """Whether `value` can be stored in `target` without an error."""
    base, text = target.base_type, value.literal
    if value.type == UNTYPED and text is None:
        return True
    if value.type != UNTYPED and value.type not in family(base):
        return False
    modifiers = [int(number) for number in re.findall(r"(?<=[(,])[0-9]+", target.type)]
    if base in TEXTS:
        return not modifiers or (text is not None and len(text) <= modifiers[0])
    if base in NUMBERS:
        return _number_fits(value, base, modifiers)
    return value.type != UNTYPED or _is_literal_of(text or "", base, state)


def _number_fits(value: Value, base: str, modifiers: list[int]) -> bool:
    if value.literal is None:
        return not modifiers and NUMBERS.index(value.type) <= NUMBERS.index(base)
    fraction = "" if value.type == UNTYPED and base in INTEGERS else r"(\.[0-9]{1,9})?"
    if not re.fullmatch(f"-?[0-9]{{1,18}}{fraction}", value.literal):
        return False
    size = abs(float(value.literal))
    if modifiers:
        precision, scale = modifiers
        return size + 0.5 / 10.0 ** min(scale, 9) < 10.0 ** min(precision - scale, 9)
    return size < {"smallint": 2**15 - 1, "integer": 2**31 - 1}.get(base, 2**62)


def _is_literal_of(text: str, base: str, state: State) -> bool:
    if base.endswith("[]"):
        return text == "{}"
    if base in MOMENTS:
        with suppress(ValueError):
            return bool(re.fullmatch(_MOMENT, text) and datetime.fromisoformat(text))
        return False
    if base in ("json", "jsonb"):
        # Python takes NaN, huge exponents and escapes that Postgres refuses.
        if len(text) < 200 and not re.search(r"\\|NaN|Infinity|[0-9][eE]", text):
            with suppress(ValueError):
                json.loads(text)
                return True
        return False
    schema, _, name = base.partition(".")
    if enum := state.types.get((schema, name)):
        return enum.labels.get(text, state.file) != state.file
    return base in _LITERALS and bool(re.fullmatch(_LITERALS[base], text))
