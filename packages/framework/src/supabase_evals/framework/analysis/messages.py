"""Boils a failed CLI call's output down to one line that is the same from trial to trial."""

import re

NO_MESSAGE = "(no message)"
_MESSAGE_CHARS = 240
_SCANNED_CHARS = 8_000

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_CHATTER = re.compile(
    r"Try rerunning|Target:|Skipping |A new version|We recommend|WARN|warning:|Not linked|.*\.\.\.$"
)
_COMPLAINT = re.compile(r"error|fail|cannot|unable|invalid|unknown|not found", re.IGNORECASE)
_JSON_ERROR = re.compile(r'"error":\s*\{[^{}]{0,200}?"message":\s*"((?:[^"\\]|\\.)*)')
_MASKS = [
    (re.compile(pattern), mask)
    for pattern, mask in (
        (r"\b[a-z][a-z0-9+]{1,15}://[^\s\"'`]*[^\s\"'`.,:;)]", "<url>"),
        (r"(?<![\w<>/-])(?:~|\.{1,2}|supabase)?(?:/[\w.@+-]*[\w@+-])+/?", "<path>"),
        (r"\b\d+_[\w-]*\.sql\b", "<path>"),
        (r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[0-9a-f]{12,}\b", "<id>"),
        (r"\b(supabase_[a-z]+_)[\w-]+", r"\1<id>"),
        (r"(?<!SQLSTATE )\b\d{4,}\b", "<n>"),
    )
]


def error_line(output: str) -> str:
    """The line that states the error, with paths, ids and large numbers masked."""
    lines = _COLOUR.sub("", output[-_SCANNED_CHARS:]).splitlines()
    stated = [text for line in lines if (text := line.strip()) and not _CHATTER.match(text)]
    first = stated[0] if stated else NO_MESSAGE
    line = next((text for text in stated if _COMPLAINT.search(text)), first)
    line = _CONTROL.sub("", next(iter(json_errors(line)), line))
    for pattern, mask in _MASKS:
        line = pattern.sub(mask, line)
    return line[:_MESSAGE_CHARS]


def json_errors(output: str) -> list[str]:
    """With JSON output, which the CLI may choose for an agent, errors go to stdout as objects."""
    return [text.replace("\\n", "\n").replace('\\"', '"') for text in _JSON_ERROR.findall(output)]
