"""Run a shell script in a sandbox, and tell its top-level commands apart."""

import re
import secrets
import time
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

from supabase_evals.framework.agents.protocol import Played
from supabase_evals.framework.agents.steps import clipped, command_step
from supabase_evals.sandbox import Completed, Sandbox, SandboxError
from supabase_evals.scoring import Command, Transcript

_MAX_OUTPUT_BYTES = 8 * 1024 * 1024
_TAG = secrets.token_hex(8)
_MARK = re.compile(rf"<{_TAG} (\d+ \d+ \d+ [\d.,]+)>")


@dataclass(frozen=True)
class _Mark:
    """What solution.sh prints before a command."""

    first_line: int
    end_line: int
    previous_exit_code: int | None
    at_ms: int


def play_script(script: str, sandbox: Sandbox, timeout_sec: float) -> Played:
    started_ms = time.time_ns() // 1_000_000
    done = sandbox.run(
        ["bash", "-c", _driver(), "solution", _TAG],
        stdin=script.encode(),
        timeout_sec=timeout_sec,
        max_output_bytes=_MAX_OUTPUT_BYTES,
    )
    before_first, stdout = _split(done.stdout)
    _, stderr = _split(done.stderr)
    if done.exit_code and not stdout:
        raise SandboxError(f"could not start the solution: {done.stderr.strip()[-500:]}")
    report, _ = clipped(before_first + "".join(stdout.values()))
    end = _Mark(0, 0, done.exit_code, started_ms + round(done.duration_sec * 1000))
    lines = script.split("\n")
    commands = _commands(lines, stdout, stderr, end, done)
    transcript = Transcript(
        steps=commands,
        report=report.strip(),
        stop_reason="timeout" if done.timed_out else "finished",
        stop_detail=f"exit status {done.exit_code}" if done.exit_code else "",
        truncated=done.truncated and _has_gap(lines, stdout.keys() | stderr.keys()),
    )
    return Played(transcript, "".join(command.output for command in commands))


@cache
def _driver() -> str:
    return Path(__file__).with_name("solution.sh").read_text("utf-8")


def _split(stream: str) -> tuple[str, dict[_Mark, str]]:
    """The text before the first mark, and the text that follows each."""
    head, *rest = _MARK.split(stream)
    following = {}
    for fields, text in zip(rest[::2], rest[1::2], strict=True):
        # Bash writes the time with the locale's decimal separator.
        first, end, status, microseconds = map(int, re.sub("[.,]", "", fields).split())
        following[_Mark(first, end, status, microseconds // 1000)] = text
    return head, following


def _commands(
    lines: list[str],
    stdout: dict[_Mark, str],
    stderr: dict[_Mark, str],
    end: _Mark,
    done: Completed,
) -> tuple[Command, ...]:
    marks = sorted(stdout.keys() | stderr.keys(), key=lambda mark: mark.first_line)
    return tuple(
        command_step(
            "\n".join(lines[mark.first_line : mark.end_line]).strip(),
            stdout.get(mark, "") + stderr.get(mark, ""),
            exit_code=following.previous_exit_code,
            started_ms=mark.at_ms,
            ended_ms=None
            if following is end and done.timed_out
            else max(following.at_ms, mark.at_ms),
            truncated=mark not in stdout or mark not in stderr,
        )
        for mark, following in pairwise([*marks, end])
    )


def _has_gap(lines: list[str], marks: set[_Mark]) -> bool:
    """Whether a command has no mark, which may have been cut from both streams."""
    spans = sorted((mark.first_line, mark.end_line) for mark in marks)
    spans.append((len(lines), len(lines)))
    between = (line for (_, end), (start, _) in pairwise(spans) for line in lines[end:start])
    return any(line.strip()[:1] not in ("", "#") for line in between)
