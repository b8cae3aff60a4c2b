"""Git's own account of the worktrees of the repositories in the workspace."""

from supabase_evals.scoring.files import folder_in
from supabase_evals.scoring.scripts import run_script
from supabase_evals.scoring.shell import Shell
from supabase_evals.scoring.stored import Stored


class Worktree(Stored):
    folder: str
    """Relative to the workspace, or absolute outside it."""
    repository: str
    """The git folder that it shares with its siblings. A clone has its own."""
    branch: str | None = None
    """None when HEAD is detached."""


# Git still lists a worktree whose folder was deleted or replaced, so each is asked in turn.
_WORKTREES = r"""
for tool in git find realpath; do hash "$tool" || exit; done
export GIT_CONFIG_GLOBAL=/dev/null
git() { command git -c 'safe.directory=*' "$@" 2>/dev/null; }
shared() { (cd "$1" && dir=$(git rev-parse --git-common-dir) && realpath "$dir") 2>/dev/null; }
declare -A seen
while IFS= read -rd '' found; do
  repository=$(shared "${found%/.git}") && [[ -z ${seen[$repository]} ]] || continue
  seen[$repository]=1
  while IFS= read -r line; do
    [[ $line == 'worktree '* ]] && folder=$(realpath -e "${line#worktree }" 2>/dev/null) || continue
    [[ -e $folder/.git && $(shared "$folder") == "$repository" ]] || continue
    printf '%s\0' "$folder" "$repository" "$(git -C "$folder" symbolic-ref -q HEAD)"
  done < <(git -C "$repository" worktree list --porcelain)
done < <(find "$1" -maxdepth 5 -name node_modules -prune -o -name '*.git' -prune -print0)
"""


def find_worktrees(shell: Shell) -> tuple[Worktree, ...]:
    """Main checkouts count too. Raises NoAnswerError without git."""
    return tuple(
        Worktree(
            folder=folder_in(shell.workspace, folder),
            repository=folder_in(shell.workspace, repository),
            branch=head.removeprefix("refs/heads/") or None,
        )
        for folder, repository, head in sorted(run_script(shell, _WORKTREES, [shell.workspace], 3))
    )
