"""Read the log that the `supabase` shim keeps. The agent can write there, so trust none of it."""

import os
import re
import stat
from pathlib import Path

from supabase_evals.sandbox.protocol import LoggedCall

MAX_CALLS = 2000
MAX_CALL_BYTES = 64 * 1024
MAX_LOG_BYTES = 8 * 1024 * 1024
MAX_FIELD_CHARS = 4096
HIDDEN = "[hidden]"

_FILE_NAME = re.compile(r"([0-9]{1,18})-[0-9]+")
_VARIABLE = re.compile(r"(HOME|TMPDIR|DOCKER_HOST|SUPABASE_\w+)=(.*)", re.ASCII | re.DOTALL)
_SECRET_FLAG = re.compile(r"-p|--[a-z-]*(password|token|secret|key)")
_SECRET_TEXT = re.compile(
    r"(?<=://)([^\s:/@]*:)[^\s/]*(?=@)"
    r"|((?:password|token|secret|key)=)\S+"
    r"|\b(?:sbp_|sb_secret_|eyJ)[\w.-]{16,}",
    re.IGNORECASE,
)


def read_calls(folder: Path) -> tuple[LoggedCall, ...]:
    """The calls in a log folder on the host, oldest first."""
    try:
        files = sorted(folder.iterdir())[:MAX_CALLS]
    except OSError:
        return ()
    calls, room = [], MAX_LOG_BYTES
    for file in files:
        content = _read(file)
        if (room := room - len(content)) < 0:
            break
        calls.append(_parse(file.name, content))
    return tuple(filter(None, calls))


def _read(file: Path) -> bytes:
    try:
        descriptor = os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return b""
    try:
        regular = stat.S_ISREG(os.fstat(descriptor).st_mode)
        return os.read(descriptor, MAX_CALL_BYTES) if regular else b""
    finally:
        os.close(descriptor)


def _parse(name: str, content: bytes) -> LoggedCall | None:
    fields: dict[str, list[str]] = {}
    for field in content.decode(errors="replace").split("\0")[:-1]:
        fields.setdefault(field[:1], []).append(field[1 : MAX_FIELD_CHARS + 1])
    named = _FILE_NAME.fullmatch(name)
    if not named or "d" not in fields:
        return None
    variables = filter(None, map(_VARIABLE.fullmatch, sorted(fields.get("e", []))))
    return LoggedCall(
        args=_hide_arguments(fields.get("a", [])),
        cwd=fields["d"][0],
        env={variable[1]: _hide(variable[2]) for variable in variables},
        started_ms=int(named[1]) // 1000,
        exit_code=_number(fields.get("x", [""])[0]),
        duration_ms=_number(fields.get("t", [""])[0]),
        stderr_tail=_hide(fields.get("s", [""])[0]),
    )


def _number(text: str) -> int | None:
    return int(text) if re.fullmatch(r"[0-9]{1,12}", text) else None


def _hide(text: str) -> str:
    return _SECRET_TEXT.sub(lambda found: (found[1] or found[2] or "") + HIDDEN, text)


def _hide_arguments(args: list[str]) -> tuple[str, ...]:
    if "secrets" in args:
        args = [re.sub(r"(?s)^(\w+=).+", rf"\1{HIDDEN}", arg) for arg in args]
    return tuple(
        HIDDEN if _SECRET_FLAG.fullmatch(before) else _hide(arg)
        for before, arg in zip(["", *args], args, strict=False)
    )
