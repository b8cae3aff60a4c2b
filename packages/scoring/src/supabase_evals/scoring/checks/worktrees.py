"""Checks on git worktrees."""

from collections.abc import Sequence

from supabase_evals.scoring.evidence import Evidence
from supabase_evals.scoring.verdicts import Check, failed, passed, unknown


def worktrees_are_distinct(evidence: Evidence, names: Sequence[str]) -> Check:
    """Each name is a worktree of one and the same repository, on a branch of its own."""
    if evidence.worktrees is None:
        return unknown(evidence.why_missing("worktrees"))
    named = {name: evidence.worktree(name) for name in names}
    found = [worktree for worktree in named.values() if worktree]
    if missing := [name for name, worktree in named.items() if worktree is None]:
        listed = ", ".join(worktree.folder for worktree in evidence.worktrees[:10]) or "none"
        return failed(f"git has no worktree {', '.join(missing)}; it lists: {listed}")
    if len({worktree.repository for worktree in found}) > 1:
        repositories = ", ".join(worktree.repository for worktree in found)
        return failed(f"they are separate repositories, not worktrees of one: {repositories}")
    seen = ", ".join(f"{each.folder} is on {each.branch or 'no branch'}" for each in found)
    branches = {worktree.branch for worktree in found} - {None}
    return passed(seen) if len(branches) == len(names) else failed(seen)
