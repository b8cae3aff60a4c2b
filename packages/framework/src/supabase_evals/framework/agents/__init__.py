"""Agents, and the solutions that stand in for them."""

from supabase_evals.framework.agents.claude_code import ClaudeCode
from supabase_evals.framework.agents.codex import Codex
from supabase_evals.framework.agents.model_agent import McpServer
from supabase_evals.framework.agents.opencode import OpenCode
from supabase_evals.framework.agents.protocol import (
    Agent,
    AgentIdentity,
    Installation,
    ModelEndpoint,
    Played,
    Task,
)
from supabase_evals.framework.agents.solutions import Nothing, Reference, Solution

__all__ = [
    "Agent",
    "AgentIdentity",
    "ClaudeCode",
    "Codex",
    "Installation",
    "McpServer",
    "ModelEndpoint",
    "Nothing",
    "OpenCode",
    "Played",
    "Reference",
    "Solution",
    "Task",
]
