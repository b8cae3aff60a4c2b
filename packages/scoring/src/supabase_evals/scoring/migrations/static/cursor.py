"""A strict reader of one statement's tokens. Whatever it is not told to expect makes it unsure."""

from collections.abc import Sequence

from supabase_evals.scoring.migrations.tokens import Kind, Token

# Words that cannot name a table or a column without quotes.
RESERVED = frozenset(
    """all analyse analyze and any array as asc asymmetric authorization binary both case cast check
    collate collation column concurrently constraint create cross current_catalog current_date
    current_role current_schema current_time current_timestamp current_user default deferrable desc
    distinct do else end except false fetch for foreign freeze from full grant group having ilike in
    initially inner intersect into is isnull join lateral leading left like limit localtime
    localtimestamp natural not notnull null offset on only or order outer overlaps placing primary
    references returning right select session_user similar some symmetric system_user table
    tablesample then to trailing true union unique user using variadic verbose when where window
    with""".split()  # noqa: SIM905
)

Name = tuple[str | None, str]
"""A schema, if one was written, and a name."""


class UnsureError(Exception):
    """The fold cannot tell what Postgres would do."""


class InvalidError(Exception):
    """Postgres is certain to reject the statement."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise UnsureError(otherwise)


class Cursor:
    def __init__(self, tokens: Sequence[Token]) -> None:
        self._tokens = tokens
        self._at = 0

    @property
    def rest(self) -> Sequence[Token]:
        return self._tokens[self._at :]

    @property
    def done(self) -> bool:
        return self._at == len(self._tokens)

    def peek(self, *phrases: str) -> str:
        """The first of these that comes next, or "". Spaces part the tokens of a phrase."""
        first = "" if self.done else self._tokens[self._at].key
        for phrase in phrases:
            if not phrase.startswith(first):
                continue
            keys = phrase.split()
            if [token.key for token in self._tokens[self._at : self._at + len(keys)]] == keys:
                return phrase
        return ""

    def take(self, *phrases: str) -> str:
        phrase = self.peek(*phrases)
        self._at += len(phrase.split())
        return phrase

    def expect(self, *phrases: str) -> str:
        if phrase := self.take(*phrases):
            return phrase
        raise self.unexpected()

    def end(self) -> None:
        if not self.done:
            raise self.unexpected()

    def unexpected(self) -> UnsureError:
        if self.done:
            return UnsureError("it ends too soon")
        return UnsureError(f"the fold does not know {self._tokens[self._at].text[:40]!r} there")

    def sees(self, *kinds: Kind) -> bool:
        return not self.done and self._tokens[self._at].kind in kinds

    def token(self, *kinds: Kind) -> Token:
        if not self.sees(*kinds):
            raise self.unexpected()
        self._at += 1
        return self._tokens[self._at - 1]

    def integer(self, least: int, most: int) -> int:
        text = self.token("number").text
        require(text.isdigit() and len(text) < 20 and least <= int(text) <= most, "a bad number")
        return int(text)

    def name(self) -> str:
        token = self.token("word", "quoted")
        require(token.key not in RESERVED, f"{token.text} is a reserved word")
        return token.text

    def qualified(self) -> Name:
        first = self.name()
        name = (first, self.token("word", "quoted").text) if self.take(".") else (None, first)
        require(not self.peek("."), "a name of three parts")
        return name

    def names(self) -> tuple[str, ...]:
        """Distinct names, in parentheses."""
        self.expect("(")
        names = [self.name()]
        while self.take(","):
            names.append(self.name())
        self.expect(")")
        require(len(set(names)) == len(names) <= 32, "a column is listed twice, or too many are")
        return tuple(names)

    def mark(self) -> int:
        return self._at

    def since(self, mark: int) -> "Cursor":
        return Cursor(self._tokens[mark : self._at])

    def until(self, *ends: str) -> "Cursor":
        """The tokens before the first of `ends` outside brackets, for reading later."""
        start, depth = self._at, 0
        while not self.done:
            key = self._tokens[self._at].key
            if not depth and key in ends:
                break
            depth += (key in ("(", "[")) - (key in (")", "]"))
            self._at += 1
        return self.since(start)

    def group(self) -> "Cursor":
        self.expect("(")
        inside = self.until(")")
        self.expect(")")
        return inside

    def items(self) -> list["Cursor"]:
        """All that is left, split at commas."""
        items = [self.until(",")]
        while self.take(","):
            items.append(self.until(","))
        return items
