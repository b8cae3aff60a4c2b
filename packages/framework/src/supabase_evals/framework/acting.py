"""The act stage: an agent plays its task, behind the gateway if it calls a model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from supabase_evals.framework.agents.protocol import Agent, Task
    from supabase_evals.sandbox import Sandbox
    from supabase_evals.scoring import Transcript


@dataclass(frozen=True)
class ApiFault:
    """The model API ended the run, so its outcome says nothing about the agent."""

    message: str
    retryable: bool
    key_rejected: bool = False


@dataclass(frozen=True)
class Acted:
    transcript: Transcript
    raw_stream: str
    fault: ApiFault | None = None


def act(agent: Agent, task: Task, sandbox: Sandbox, timeout_sec: float) -> Acted:
    played = agent.play(task, sandbox, None, timeout_sec)
    return Acted(played.transcript, played.raw_stream)
