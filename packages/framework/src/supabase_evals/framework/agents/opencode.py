"""OpenCode."""

from dataclasses import dataclass

from supabase_evals.framework.agents.model_agent import ModelAgent
from supabase_evals.framework.agents.protocol import AgentIdentity, Task


@dataclass(frozen=True)
class OpenCode(ModelAgent):
    version: str = "1.19.5"

    def identity(self, task: Task) -> AgentIdentity:
        return self._identity("opencode", self.model.partition("/")[0], task)
