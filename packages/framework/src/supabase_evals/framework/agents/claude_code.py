"""ClaudeCode."""

from dataclasses import dataclass

from supabase_evals.framework.agents.model_agent import ModelAgent
from supabase_evals.framework.agents.protocol import AgentIdentity, Task


@dataclass(frozen=True)
class ClaudeCode(ModelAgent):
    version: str = "2.1.358"

    def identity(self, task: Task) -> AgentIdentity:
        return self._identity("claude-code", "anthropic", task)
