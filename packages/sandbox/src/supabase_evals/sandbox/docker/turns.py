"""Trials that are given an engine take turns on it: their stacks share its ports and names."""

import fcntl
import hashlib
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO

from supabase_evals.sandbox.docker.engine import Engine
from supabase_evals.sandbox.docker.resources import (
    SANDBOX_LABEL,
    remove_ours,
    resources,
    scratch_root,
)
from supabase_evals.sandbox.errors import SandboxError, UnavailableError

_PHASE = "Waiting for a turn on the Docker engine"
_POLL_SEC = 0.2


@contextmanager
def turn(engine: Engine, stopped: threading.Event) -> Iterator[None]:
    """Wait until no other trial has this engine, and clear what earlier ones left on it."""

    def wait_until(ready: Callable[[], bool]) -> None:
        while not ready():
            if stopped.wait(_POLL_SEC):
                raise SandboxError(f"{_PHASE}: the run was stopped.")

    identity = f"{engine.info['ID']} {engine.info['DockerRootDir']}"
    name = f"{hashlib.sha256(identity.encode()).hexdigest()[:16]}.lock"
    with (scratch_root() / name).open("w") as lock:
        wait_until(lambda: _try_lock(lock))
        # A killed trial's volume would hand this one a database that is already changed.
        remove_ours(engine, _PHASE, lambda it: it.needs_turn and it.kind != "network")
        with suppress(SandboxError):  # A network holds no data, so one that is stuck does no harm.
            remove_ours(engine, _PHASE, lambda it: it.needs_turn)
        wait_until(lambda: _no_other_users_trial(engine))
        yield


def refuse_stacks_of_others(engine: Engine, *, has_turn: bool) -> None:
    """Until we have the turn, a stack that a trial made is that trial's to remove."""
    with engine.api("Listing what the Docker engine holds") as api:
        found = [it for it in resources(api) if it.is_stack_data and (has_turn or not it.owner)]
    if found:
        more = f" and {len(found) - 1} more" if found[1:] else ""
        raise UnavailableError(
            f"The Docker engine holds the Supabase {found[0].kind} {found[0].name}{more}, which an "
            "agent could delete. Point DOCKER_HOST at a throwaway engine, or pass --shared-engine."
        )


def _try_lock(lock: IO[str]) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _no_other_users_trial(engine: Engine) -> bool:
    """Another user's run has a lock file of its own, but its sandbox shows."""
    with engine.api(_PHASE) as api:
        return not api.containers(filters={"label": f"{SANDBOX_LABEL}=available"})
