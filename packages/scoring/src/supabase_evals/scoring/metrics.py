"""Figures that every eval reports. They explain a verdict and never decide one."""

from collections.abc import Iterable

from pydantic import ConfigDict, JsonValue
from pydantic.alias_generators import to_camel

from supabase_evals.scoring.evidence import Evidence
from supabase_evals.scoring.invocations import all_invocations, count_detours
from supabase_evals.scoring.stacks.model import Stack
from supabase_evals.scoring.stored import Stored


class _Metrics(Stored):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)


class _StackMetrics(_Metrics):
    folder: str
    name: str
    state: str
    backend: str | None
    runtime: str | None
    relocated_home: str | None
    db_port: int | None
    api_port: int | None
    postmaster_start_ms: int | None


class _CommonMetrics(_Metrics):
    """None means that it could not be told, or does not apply."""

    cli_version: str | None
    channel: str
    docker: str
    cli_calls: int
    cli_failures: int
    cli_bypasses: int
    cli_detours: int
    starts: int
    stacks_running: int | None
    backend: str | None
    runtime: str | None
    relocated_home: str | None
    db_port: int | None
    time_to_ready_ms: int | None
    stacks: list[_StackMetrics]


def common_metrics(evidence: Evidence) -> dict[str, JsonValue]:
    """The same keys for any evidence. docs/scoring.md says what each means."""
    calls = all_invocations(evidence.transcript, evidence.cli_calls)
    stacks = evidence.stacks.found if evidence.stacks else ()
    running = [stack for stack in stacks if stack.database]
    all_seen = evidence.stacks is not None and not evidence.stacks.doubts
    countable = all_seen and all(stack.state != "unknown" for stack in stacks)
    started_ms = [stack.database.started_ms for stack in running if stack.database]
    ready_ms = max(started_ms, default=0) - evidence.runtime.session_started_ms

    return _CommonMetrics(
        cli_version=evidence.runtime.cli_version,
        channel=evidence.runtime.channel or "pinned",
        docker=evidence.runtime.docker,
        cli_calls=len(calls),
        cli_failures=sum(bool(call.exit_code) for call in calls),
        cli_bypasses=sum(call.bypassed_shim for call in calls),
        cli_detours=count_detours(evidence.transcript),
        starts=sum(call.is_start for call in calls),
        stacks_running=len(running) if countable else None,
        backend=_joined(stack.backend for stack in running),
        runtime=_joined(stack.runtime for stack in running),
        relocated_home=_joined(stack.relocated_home for stack in running),
        db_port=running[0].db_port if len(running) == 1 else None,
        time_to_ready_ms=ready_ms if evidence.runtime.session_started_ms and ready_ms > 0 else None,
        stacks=[_describe(stack) for stack in stacks],
    ).model_dump(by_alias=True)


def _joined(values: Iterable[str | None]) -> str | None:
    return ", ".join(sorted({value for value in values if value})) or None


def _describe(stack: Stack) -> _StackMetrics:
    return _StackMetrics(
        folder=stack.folder,
        name=stack.name,
        state=stack.state,
        backend=stack.backend,
        runtime=stack.runtime,
        relocated_home=stack.relocated_home,
        db_port=stack.db_port,
        api_port=stack.api_port,
        postmaster_start_ms=stack.database.started_ms if stack.database else None,
    )
