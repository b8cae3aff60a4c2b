"""Capture the end state of a Supabase project as data, and score it with pure functions."""

from supabase_evals.scoring.evidence import CliCall, Evidence, Needs, Runtime
from supabase_evals.scoring.outcomes import Outcome, decide
from supabase_evals.scoring.shell import Shell
from supabase_evals.scoring.stored import Stored
from supabase_evals.scoring.transcript import (
    Command,
    FileEdit,
    Message,
    ToolCall,
    Transcript,
    Usage,
)
from supabase_evals.scoring.verdicts import (
    Check,
    Judgement,
    Question,
    Status,
    failed,
    passed,
    unknown,
)

__all__ = [
    "Check",
    "CliCall",
    "Command",
    "Evidence",
    "FileEdit",
    "Judgement",
    "Message",
    "Needs",
    "Outcome",
    "Question",
    "Runtime",
    "Shell",
    "Status",
    "Stored",
    "ToolCall",
    "Transcript",
    "Usage",
    "decide",
    "failed",
    "passed",
    "unknown",
]
