"""Show the host's /usr without its container tools, its /usr/local or anything else of its own.

A mount can cover a file but not remove it, and a covered `docker` is "permission denied" where the
CLI must see "not found". An overlay can remove it. Where there are none (bubblewrap before 0.11,
and most containers), /usr/bin is a folder of links to the programs that may stay.
"""

import os
import re
import shutil
import stat
import subprocess
from collections.abc import Iterator
from pathlib import Path

from supabase_evals.sandbox.embedded import host
from supabase_evals.sandbox.trees import open_to_all

USR = Path("/usr")
_PROGRAMS = (USR / "bin", USR / "sbin")
_LIBRARIES = tuple(USR / name for name in ("lib", "lib64", "libexec", "share", "include"))
SHOWN = _PROGRAMS + _LIBRARIES

_MOVED = USR / "host"
_TOOL = re.compile(
    r"(docker|podman|containerd)(-[\w-]+)?|dockerd|ctr|runc|crun|nerdctl|supabase(-go)?"
)
_SEARCH_DEPTH = 6


def find_container_tools(folders: tuple[Path, ...] = SHOWN) -> list[Path]:
    """Docker, Podman, what they are made of, and any Supabase CLI."""

    def search(folder: Path | str, depth: int) -> Iterator[Path]:
        if depth == 0 or not os.access(folder, os.R_OK | os.X_OK):
            return
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                yield from search(entry.path, depth - 1)
            elif _TOOL.fullmatch(entry.name) and entry.is_file() and os.access(entry, os.X_OK):
                yield Path(entry)

    real = [folder for folder in folders if not folder.is_symlink()]
    return [tool for folder in real for tool in search(folder, _SEARCH_DEPTH)]


def write_whiteouts(layer: Path, tools: list[Path]) -> None:
    """The overlay layer that removes things, unless the file system cannot hold one."""
    try:
        for path in (*tools, *set(USR.iterdir()).difference(SHOWN)):
            whiteout = layer / path.relative_to(USR)
            whiteout.parent.mkdir(parents=True, exist_ok=True)
            os.mknod(whiteout, stat.S_IFCHR, 0)
    except OSError:
        shutil.rmtree(layer, ignore_errors=True)
    else:
        open_to_all(layer)


def as_overlay(whiteouts: Path, own: Path) -> list[str] | None:
    """Bubblewrap's arguments, with `own` laid on top. None if that does not work here."""
    layers = [word for layer in (USR, whiteouts, own) for word in ("--overlay-src", str(layer))]
    trial = ["--unshare-user", "--ro-bind", "/", "/", *layers, "--ro-overlay", str(USR)]
    tried = subprocess.run(
        [host.program("bwrap"), *trial, "/usr/bin/test", "-d", "/usr/local/bin"],
        env={},
        capture_output=True,
        check=False,
    )
    return [*layers, "--ro-overlay", str(USR)] if tried.returncode == 0 else None


def write_links(root: Path) -> None:
    """A /usr with links for programs, and places to mount the rest."""
    moved = root / _MOVED.name
    moved.mkdir()
    (root / "local").mkdir()
    for folder in SHOWN:
        if folder.is_symlink():
            (root / folder.name).symlink_to(folder.readlink())
        elif folder.is_dir():
            (root / folder.name).mkdir()
    for folder in _LIBRARIES:
        # Python, Node and GCC look for these beside the folder that really holds them.
        (moved / folder.name).symlink_to(folder)
    for folder in _PROGRAMS:
        (moved / folder.name).mkdir()
        for file in () if folder.is_symlink() else folder.iterdir():
            if not _TOOL.fullmatch(file.name):
                link = root / file.relative_to(USR)
                link.symlink_to(file.readlink() if file.is_symlink() else _moved(file))
    open_to_all(root)


def as_links(links: Path, own: Path, tools: list[Path]) -> list[str]:
    """Bubblewrap's arguments, with the `local` of `own`."""
    binds = [(links, USR), (own / "local", USR / "local")]
    binds += [(path, _moved(path)) for path in SHOWN if path.is_dir() and not path.is_symlink()]
    binds += [
        (Path(os.devnull), _moved(tool))
        for tool in tools
        if tool.exists() and not tool.is_symlink()
    ]
    return [word for source, target in binds for word in ("--ro-bind", str(source), str(target))]


def _moved(path: Path) -> Path:
    return _MOVED / path.relative_to(USR) if any(map(path.is_relative_to, _PROGRAMS)) else path
