"""Codex."""

from dataclasses import dataclass

from supabase_evals.framework.agents.model_agent import ModelAgent
from supabase_evals.framework.agents.protocol import AgentIdentity, Task


@dataclass(frozen=True)
class Codex(ModelAgent):
    version: str = "0.177.3"

    def identity(self, task: Task) -> AgentIdentity:
        return self._identity("codex", "openai", task)
