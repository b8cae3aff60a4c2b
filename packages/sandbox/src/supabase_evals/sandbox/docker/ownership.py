"""Keep a workspace's files the host user's, to read and to remove."""

import os
from pathlib import Path

from supabase_evals.sandbox.docker.engine import Engine
from supabase_evals.sandbox.docker.resources import OWNER_LABEL


def agent_ids() -> tuple[int, int]:
    """The host user's uid and gid, unless that user is root."""
    return os.getuid() or 1000, os.getgid() or 1000


def holds_files_of_others(scratch: Path) -> bool:
    """Whether a container of the agent's left a folder there that the host user cannot empty."""
    unreadable: list[OSError] = []
    try:
        folders = [folder for folder, _, _ in os.walk(scratch, onerror=unreadable.append)]
    except RecursionError:
        return True
    return bool(unreadable) or not all(os.access(folder, os.W_OK) for folder in folders)


def take_back(engine: Engine, image: str, scratch: Path) -> None:
    config = {
        "Image": image,
        "Entrypoint": ["chown", "-hR", f"{os.getuid()}:{os.getgid()}", "/mnt"],
        "Labels": {OWNER_LABEL: str(scratch)},
        "HostConfig": {
            "Mounts": [{"Type": "bind", "Source": str(scratch), "Target": "/mnt"}],
            "NetworkMode": "none",
        },
    }
    with engine.api(f"Taking back the files in {scratch}") as api:
        container = api.create_container_from_config(config)["Id"]  # type: ignore[no-untyped-call]
        api.start(container)
        api.wait(container, timeout=engine.patience_sec)
        api.remove_container(container)
