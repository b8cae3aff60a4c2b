"""Temporary folders that a later run can tell are dead.

The owner holds a lock on the folder itself, which the kernel drops however the owner ends.
"""

import fcntl
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

PREFIX = "supabase-evals-sandbox-"


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A private folder in `parent`, or else in the system's temporary folder."""
    with ExitStack() as stack:
        while True:
            folder = Path(tempfile.mkdtemp(prefix=PREFIX, dir=parent)).resolve()
            # Until it is locked, another run's sweep may take it for dead.
            if _claim(folder, stack):
                break
        try:
            yield folder
        finally:
            _remove(folder)


def sweep_scratch(parent: Path | None = None) -> None:
    """Remove this user's scratch folders whose process is gone."""
    for folder in Path(parent or tempfile.gettempdir()).glob(f"{PREFIX}*"):
        with suppress(OSError), ExitStack() as stack:
            if folder.lstat().st_uid == os.geteuid() and _claim(folder, stack):
                _remove(folder)


def _claim(folder: Path, stack: ExitStack) -> bool:
    try:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        stack.callback(os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return os.path.samestat(os.fstat(descriptor), folder.lstat())
    except (BlockingIOError, FileNotFoundError):
        return False


def _remove(folder: Path) -> None:
    try:
        shutil.rmtree(folder)
    except (OSError, RecursionError):
        # The agent may leave folders that nobody may enter, or deeper ones than Python can.
        for command in (["chmod", "-R", "u+rwX"], ["rm", "-rf"]):
            subprocess.run([*command, folder], stderr=subprocess.DEVNULL, check=False)
