"""When the agent started, stopped and reset one project's stack."""

from dataclasses import dataclass

from supabase_evals.scoring.evidence import Evidence
from supabase_evals.scoring.invocations.witnessed import witnessed_invocations

_STOPS = ("stop", "stack stop", "stack restart", "stack destroy")


@dataclass(frozen=True)
class Lifecycle:
    """When calls that did not fail ended: None if there was none, 0 if it was not timed."""

    first_start_ms: int | None
    last_start_ms: int | None
    last_stop_ms: int | None
    """A restart or a destroy counts as a stop."""
    last_stop: str | None
    """Its subcommand, such as "stack destroy"."""
    last_reset_ms: int | None
    unsure: bool
    """The transcript was cut, or a start went round the shim, so calls may have been missed."""
    output: str
    """Of the commands that held a call on it."""


def lifecycle_of(evidence: Evidence, name: str) -> Lifecycle:
    """From the calls that select a folder, a stack or a project id with this name."""
    worked = [call for call in witnessed_invocations(evidence) if not call.exit_code]
    own = [call for call in worked if call.aims_at(name)]
    starts = [call.ended_ms or 0 for call in own if call.is_start]
    stops = [call for call in own if call.runs(*_STOPS)]
    resets = [call.ended_ms or 0 for call in own if call.runs("db reset")]
    # Only the log knows the folder of a call in a loop, or after an earlier command's `cd`.
    unlogged = any(call.is_start and call.call is None for call in worked)
    return Lifecycle(
        first_start_ms=min(starts, default=None),
        last_start_ms=max(starts, default=None),
        last_stop_ms=(stops[-1].ended_ms or 0) if stops else None,
        last_stop=" ".join(stops[-1].subcommand) if stops else None,
        last_reset_ms=max(resets, default=None),
        unsure=unlogged or evidence.transcript.truncated,
        output="\n".join(dict.fromkeys(call.output for call in own)),
    )
