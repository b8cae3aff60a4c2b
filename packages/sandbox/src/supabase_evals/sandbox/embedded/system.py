"""The system that a sandbox sees: the host's /usr less container tools, and an /etc of our own.

A mount can cover a file but not remove it, and a covered `docker` is "permission denied" where the
CLI must see "not found". So /usr/bin is a folder of links to the host's programs, without those.
"""

import functools
import hashlib
import json
import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from supabase_evals.sandbox.releases.cache import cache_dir, cached
from supabase_evals.sandbox.spec import HOME
from supabase_evals.sandbox.staging import SHIM_DIR

AGENT_ID = 1000
HOSTNAME = "sandbox"

_REAL = Path("/usr/host")
_PROGRAM_FOLDERS = ("bin", "sbin")
_SHARED_FOLDERS = ("lib", "lib64", "libexec", "share", "include")
_HIDDEN = re.compile(
    r"(docker|podman|containerd)(-[\w-]+)?|dockerd|ctr|runc|crun|nerdctl|supabase(-go)?"
)
_OFF_PATH = {"initdb", "postgres", "pg_ctl"}
_SEARCH_DEPTH = 5
_FROM_ETC = (
    "alternatives",
    "debian_version",
    "ld.so.cache",
    "mime.types",
    "os-release",
    "protocols",
    "services",
    "ssl/certs",
    "ssl/openssl.cnf",
)
_ETC = {
    "passwd": f"root:x:0:0::/root:/bin/sh\nagent:x:{AGENT_ID}:{AGENT_ID}::{HOME}:/bin/bash\n",
    "group": f"root:x:0:\nagent:x:{AGENT_ID}:\n",
    "hosts": f"127.0.0.1 localhost {HOSTNAME}\n::1 localhost\n",
    "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
    "resolv.conf": "nameserver 10.0.2.3\n",  # Where slirp4netns answers.
    "postgresql-common/user_clusters": "",
}


def system_arguments(files: dict[str, str]) -> list[str]:
    """Bubblewrap's arguments for /usr and /etc, with `files` (by path inside) added."""
    root, arguments = _system(cache_dir(), tuple(files.items()))
    if not root.is_dir():
        _system.cache_clear()
        return system_arguments(files)
    return arguments


def cover_arguments(*private: Path) -> list[str]:
    """Cover each of `private`, and our own code and folders, that lies in what a sandbox sees."""
    shown = [Path("/usr", name) for name in _SHARED_FOLDERS]
    covered = {
        path
        for path in (*_own_folders(), *private)
        if any(folder in path.parents for folder in shown)
    }
    outermost = sorted(path for path in covered if covered.isdisjoint(path.parents))
    return [word for path in outermost for word in ("--tmpfs", str(path))]


@functools.cache
def _own_folders() -> list[Path]:
    package = Path(__file__).resolve().parents[2]
    checkouts = [folder for folder in package.parents if (folder / "evals").is_dir()]
    venv = [Path(sys.prefix)] if sys.prefix != sys.base_prefix else []
    folders = [package, *checkouts, *venv, Path.cwd(), Path.home(), cache_dir()]
    return [folder.resolve() for folder in folders if folder.is_dir()]


@functools.cache
def _system(cache: Path, files: tuple[tuple[str, str], ...]) -> tuple[Path, list[str]]:
    usr = [Path("/usr", name) for name in (*_PROGRAM_FOLDERS, *_SHARED_FOLDERS)]
    etc = [Path("/etc", name) for name in _FROM_ETC]
    sources = [path for path in (*usr, *etc, Path(__file__)) if path.exists()]
    state = [(path, path.stat().st_mtime_ns) for path in sources]
    search = cached(f"embedded/search-{_digest(state)}", _search)
    root = cached(f"embedded/system-{_digest([state, files])}", functools.partial(_build, files))

    arguments = ["--ro-bind", f"{root}/usr", "/usr", "--ro-bind", f"{root}/etc", "/etc"]
    for path in usr:
        if path.is_dir() and not path.is_symlink():
            arguments += ["--ro-bind", str(path), str(_inside(path))]
        if Path("/", path.name).exists():
            arguments += ["--symlink", f"usr/{path.name}", f"/{path.name}"]
    for path in map(Path, json.loads((search / "found.json").read_text())):
        if path.exists():
            arguments += ["--ro-bind", "/dev/null", str(_inside(path))]
    return root, arguments


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def _inside(path: Path) -> Path:
    relative = path.relative_to("/usr")
    return _REAL / relative if relative.parts[0] in _PROGRAM_FOLDERS else path


def _search(folder: Path) -> None:
    tops = [Path("/usr", name) for name in (*_PROGRAM_FOLDERS, *_SHARED_FOLDERS)]
    found = [
        file
        for top in tops
        if top.name != "include" and not top.is_symlink()
        for file in find_container_tools(top)
    ]
    (folder / "found.json").write_text(json.dumps(found))


def find_container_tools(folder: Path | str, depth: int = _SEARCH_DEPTH) -> Iterator[str]:
    try:
        entries = list(os.scandir(folder))
    except OSError:
        return
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield from find_container_tools(entry.path, depth - 1) if depth > 1 else ()
        elif _HIDDEN.fullmatch(entry.name) and not entry.is_symlink() and os.access(entry, os.X_OK):
            yield entry.path


def _build(files: tuple[tuple[str, str], ...], root: Path) -> None:
    real = root / _REAL.relative_to("/")
    real.mkdir(parents=True)
    (root / SHIM_DIR.lstrip("/")).mkdir(parents=True)
    for name in (*_PROGRAM_FOLDERS, *_SHARED_FOLDERS):
        source, target = Path("/usr", name), root / "usr" / name
        if source.is_symlink():
            target.symlink_to(source.readlink())
        elif source.is_dir():
            target.mkdir()
        if name in _SHARED_FOLDERS:
            # Python, Node and GCC look for these beside the folder that really holds them.
            (real / name).symlink_to(source)
        elif not source.is_symlink():
            (real / name).mkdir()
            _link_programs(source, target)
    for name in _FROM_ETC:
        source, target = Path("/etc", name), root / "etc" / name
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, target, symlinks=True)
        elif source.exists():
            shutil.copyfile(source, target)
    for name, text in ({f"/etc/{name}": text for name, text in _ETC.items()} | dict(files)).items():
        target = root / name.lstrip("/")
        target.parent.mkdir(exist_ok=True)
        target.write_text(text)
    for path in root.rglob("*"):
        if not path.is_symlink():
            path.chmod(0o755 if path.is_dir() or path.parent.name == "bin" else 0o644)


def _link_programs(source: Path, target: Path) -> None:
    for file in source.iterdir():
        if not _HIDDEN.fullmatch(file.name) and file.name not in _OFF_PATH:
            (target / file.name).symlink_to(file.readlink() if file.is_symlink() else _inside(file))
