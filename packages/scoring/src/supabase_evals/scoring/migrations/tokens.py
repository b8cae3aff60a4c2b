"""SQL as tokens. sqlglot reads the text, and a reading that Postgres might not share is refused."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from sqlglot.tokens import Tokenizer

MAX_NAME_BYTES = 63
MAX_PIECES = 400_000
"""Words and signs in one text. sqlglot holds a token for each in memory."""

Kind = Literal["word", "quoted", "string", "literal", "number", "symbol"]

_SPACE = re.compile(r"(?:[ \t\n\r\f]++|--[^\n\r]*+)*+")
_PIECE = re.compile(r"\w+|\S")
_COMMENT_MARK = re.compile(r"/\*|\*/")
_WORD = re.compile(r"[A-Za-z_\x80-\U0010ffff][A-Za-z0-9_$\x80-\U0010ffff]*")
_NUMBER = re.compile(r"[0-9]+\.?[0-9]*(?:[eE][-+]?[0-9]+)?(?![\w$])")
_DOLLAR_TAG = re.compile(r"\$(?:[A-Za-z_\x80-\U0010ffff][A-Za-z0-9_\x80-\U0010ffff]*)?\$")
_PAIRS = frozenset({"::", "<=", ">=", "<>", "!=", "||", "!=-"})


class UnreadableSqlError(ValueError):
    """The text is malformed, or sqlglot is known to misread its like."""


class Token(NamedTuple):
    kind: Kind
    """A `string` is plain or dollar-quoted. A `literal` is any other: E'', U&'', B'', X''."""
    text: str
    """A name as Postgres stores it, the value of a `string`, or else the source."""
    start: int
    end: int

    @property
    def key(self) -> str:
        """What a grammar matches on. Quoted text is never a keyword or a symbol."""
        return self.text if self.kind in ("word", "symbol") else ""


def tokenize(sql: str) -> list[Token]:
    """The tokens of `sql`, without its comments. Raises UnreadableSqlError."""
    if len(sql) > MAX_PIECES and next(islice(_PIECE.finditer(sql), MAX_PIECES, None), None):
        raise UnreadableSqlError(f"it is over the limit of {MAX_PIECES:,} words and signs")
    tokens: list[Token] = []
    for token in _read(sql):
        last = tokens[-1] if tokens else None
        if last and token.kind == "string" and last.kind == "literal":
            # Postgres carries the escapes of an E'' string into its continuation.
            raise _unreadable(sql, token.start)
        if last and last.end == token.start and token.kind == last.kind == "symbol":
            pair = last.text + token.text
            if pair in _PAIRS:
                tokens[-1] = Token("symbol", pair, last.start, token.end)
                continue
        tokens.append(token)
    return tokens


def stored_name(name: str) -> str:
    return name.encode()[:MAX_NAME_BYTES].decode(errors="ignore")


@cache
def _tokenizer_class() -> "type[Tokenizer]":
    from sqlglot.dialects.postgres import Postgres

    class WordByWord(Postgres.Tokenizer):
        """With keywords, sqlglot joins words and takes the tail of DO or CALL for one string."""

        KEYWORDS = {}  # noqa: RUF012
        COMMANDS = set()  # noqa: RUF012

    return WordByWord


def _read(sql: str) -> Iterator[Token]:
    from sqlglot.errors import TokenError

    try:
        found = _tokenizer_class()("postgres").tokenize(sql)
    except TokenError as error:
        raise UnreadableSqlError("a quote or comment is malformed or never closed") from error
    end = 0
    for token in found:
        _require_blank(sql, end, token.start)
        end = token.end + 1
        kind, text = _classify(sql, token.start, end, token.token_type.name, token.text)
        yield Token(kind, text, token.start, end)
    _require_blank(sql, end, len(sql))


def _classify(sql: str, start: int, end: int, read_as: str, value: str) -> tuple[Kind, str]:
    source = sql[start:end]
    if _WORD.fullmatch(source):
        # Postgres lowers ASCII letters only, as bytes do.
        return "word", stored_name(source.encode().lower().decode())
    if read_as == "IDENTIFIER" and source.endswith('"') and value:
        return "quoted", stored_name(value)
    if read_as == "STRING":
        return "string", source[1:-1].replace("''", "'")
    if tag := _DOLLAR_TAG.match(sql, start):
        closing = sql.find(tag[0], tag.end())
        if closing >= 0 and closing + len(tag[0]) == end:
            return "string", sql[tag.end() : closing]
    elif source.endswith("'"):
        return "literal", source
    elif (number := _NUMBER.match(sql, start)) and number.end() == end:
        return "number", source
    elif len(source) == 1 and not source.isalnum():
        return "symbol", source
    raise _unreadable(sql, start)


def _require_blank(sql: str, start: int, end: int) -> None:
    """sqlglot miscounts comment marks that touch, and skips `{# #}` and Unicode spaces."""
    while (space := _SPACE.match(sql, start, end)) and (start := space.end()) < end:
        if not sql.startswith("/*", start):
            raise _unreadable(sql, start)
        depth = 0
        for mark in _COMMENT_MARK.finditer(sql, start, end):
            depth += 1 if mark[0] == "/*" else -1
            if depth == 0:
                start = mark.end()
                break
        else:
            raise _unreadable(sql, start)


def _unreadable(sql: str, position: int) -> UnreadableSqlError:
    line, text = sql.count("\n", 0, position) + 1, sql[position : position + 30]
    odd = "" if text[0].isascii() else f", from its {unicodedata.name(text[0], 'first sign')} on"
    return UnreadableSqlError(f"line {line}: cannot be sure how Postgres reads {text!r}{odd}")
