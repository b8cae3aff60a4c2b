"""The branch that holds the history, the exports and the site."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from supabase_evals.exporter.git import git

REMOTE = "origin"
BRANCH = "refs/heads/gh-pages"

_AUTHOR = {"NAME": "github-actions[bot]", "EMAIL": "github-actions[bot]@users.noreply.github.com"}


@dataclass(frozen=True)
class PagesBranch:
    """A copy of its files. The checkout lends its credentials, and keeps its own HEAD and index."""

    folder: Path
    index: Path
    tip: str | None

    def git(self, *args: str) -> str:
        author = {
            f"GIT_{who}_{k}": v for who in ("AUTHOR", "COMMITTER") for k, v in _AUTHOR.items()
        }
        places = {
            "GIT_DIR": git("rev-parse", "--absolute-git-dir"),
            "GIT_WORK_TREE": str(self.folder),
            "GIT_INDEX_FILE": str(self.index),
        }
        return git(*args, cwd=self.folder, env=author | places)

    def push(self, message: str) -> None:
        """Never forced, so it fails if another run has pushed since this copy was made."""
        self.git("add", "--all", "--force")
        tree = self.git("write-tree")
        if self.tip and tree == git("rev-parse", f"{self.tip}^{{tree}}"):
            return
        parent = ["-p", self.tip] if self.tip else []
        git("push", REMOTE, f"{self.git('commit-tree', *parent, '-m', message, tree)}:{BRANCH}")

    def copy_to(self, output: Path) -> None:
        shutil.copytree(self.folder, output, dirs_exist_ok=True)


@contextmanager
def pages_branch() -> Iterator[PagesBranch]:
    """Empty if there is no such branch yet. A remote that does not answer is an error."""
    tip = None
    if git("ls-remote", REMOTE, BRANCH):
        shallow = git("rev-parse", "--is-shallow-repository") == "true"
        git("fetch", "--no-tags", *["--depth=1"] * shallow, REMOTE, BRANCH)
        tip = git("rev-parse", "FETCH_HEAD")
    with TemporaryDirectory(prefix="supabase-evals-pages-") as scratch:
        branch = PagesBranch(Path(scratch, "files"), Path(scratch, "index"), tip)
        branch.folder.mkdir()
        if tip:
            branch.git("read-tree", "--reset", "-u", tip)
        yield branch
