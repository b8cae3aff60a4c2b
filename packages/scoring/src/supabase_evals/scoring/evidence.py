"""All that was seen of one trial."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from pydantic import JsonValue

from supabase_evals.scoring.stored import Stored
from supabase_evals.scoring.transcript import Transcript


@dataclass(frozen=True)
class Needs:
    """Which parts of the end state an eval's scorer reads."""

    files: bool = True
    worktrees: bool = False
    stacks: bool = False
    migrations: bool = False
    before: bool = False
    """Also capture the same parts before the agent starts."""


class Runtime(Stored):
    """The sandbox's marker, as the harness wrote it."""

    cli_version: str | None = None
    channel: Literal["stable", "beta", "next"] | None = None
    docker: Literal["available", "no-daemon", "absent"] = "absent"
    session_started_ms: int = 0
    workspace: str = "/workspace"


class CliCall(Stored):
    """One line of the `supabase` shim's log: a hint and a diagnostic, never proof of a pass."""

    args: tuple[str, ...]
    cwd: str
    env: Mapping[str, str] = {}
    started_ms: int
    exit_code: int | None = None
    duration_ms: int | None = None
    stderr_tail: str = ""


class Evidence(Stored):
    runtime: Runtime = Runtime()
    transcript: Transcript = Transcript()
    cli_calls: tuple[CliCall, ...] = ()
    probes: Mapping[str, JsonValue] = {}
    before: "Evidence | None" = None
