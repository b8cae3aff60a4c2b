"""The folder that keeps downloads. An entry is either whole or absent."""

import functools
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from supabase_evals.sandbox.errors import InstallError

LOCK_WAIT_SEC = 1800.0


def cache_dir() -> Path:
    """SUPABASE_EVALS_CACHE, else a folder in the user's cache. It may not exist yet."""
    return _cache_dir(*map(os.environ.get, ("SUPABASE_EVALS_CACHE", "XDG_CACHE_HOME", "HOME")))


@functools.cache
def _cache_dir(chosen: str | None, xdg_cache: str | None, _home: str | None) -> Path:
    if chosen := (chosen or "").strip():
        return Path(chosen).expanduser().absolute()
    usual = Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache")
    return Path(xdg_cache or usual).absolute() / "supabase-evals"


def cached(key: str, fill: Callable[[Path], None]) -> Path:
    """The entry `key`. If it is absent, one caller among all threads and processes fills it."""
    entry = cache_dir() / key
    try:
        if not entry.is_dir():
            _fill_once(entry, fill)
    except OSError as error:
        raise InstallError(
            f"Storing {entry}: {error}. Set SUPABASE_EVALS_CACHE to a writable folder with room."
        ) from error
    return entry


def _fill_once(entry: Path, fill: Callable[[Path], None]) -> None:
    from filelock import FileLock, Timeout

    entry.parent.mkdir(parents=True, exist_ok=True)
    # The lock makes one fixed name safe, and the next fill then clears what a killed one left.
    partial = entry.with_name(f".{entry.name}.partial")
    try:
        with FileLock(entry.with_name(f".{entry.name}.lock"), timeout=LOCK_WAIT_SEC):
            if entry.is_dir():
                return
            shutil.rmtree(partial, ignore_errors=True)
            try:
                partial.mkdir()
                fill(partial)
                partial.rename(entry)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    except Timeout as error:
        raise InstallError(
            f"Waiting for another run to download {entry}: not done after {LOCK_WAIT_SEC:g} s."
        ) from error
