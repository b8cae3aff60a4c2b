"""Whose a container, volume or network is, and removing a trial's own."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from supabase_evals.sandbox.docker.engine import Engine
from supabase_evals.sandbox.errors import SandboxError
from supabase_evals.sandbox.releases.cache import cache_dir

if TYPE_CHECKING:
    from docker import APIClient

OWNER_LABEL = "supabase-evals.owner"
"""On all that a trial makes: the path of the trial's scratch folder."""
SANDBOX_LABEL = "supabase-evals.sandbox"
"""On a sandbox's own container and volumes: its Docker state."""
_AT_ONCE = 48


def scratch_root() -> Path:
    """In the cache folder, which is all of the host that an engine in a VM has to see."""
    return (cache_dir() / "docker").resolve()


@dataclass(frozen=True)
class Resource:
    kind: Literal["container", "volume", "network"]
    id: str
    name: str
    labels: Mapping[str, str]
    networks: Sequence[str] = ()

    @property
    def owner(self) -> Path | None:
        return Path(self.labels[OWNER_LABEL]) if OWNER_LABEL in self.labels else None

    @property
    def needs_turn(self) -> bool:
        """Whether an `available` trial made it."""
        return self.owner is not None and self.labels.get(SANDBOX_LABEL) in (None, "available")

    @property
    def is_stack_data(self) -> bool:
        """Whether `supabase stop --all --no-backup` or its like could destroy it."""
        labelled = any(key.startswith("com.supabase.") for key in self.labels)
        return self.kind != "network" and (labelled or self.name.startswith("supabase_"))


def resources(api: "APIClient", label: str | None = None) -> list[Resource]:
    filters = {"label": label} if label else {}
    containers = api.containers(all=True, filters=filters)
    volumes = api.volumes(filters=filters)["Volumes"] or ()
    return [
        *(
            Resource(
                "container",
                it["Id"],
                "".join(it["Names"][:1])[1:],
                it["Labels"] or {},
                list((it["NetworkSettings"] or {}).get("Networks") or ()),
            )
            for it in containers
        ),
        *(Resource("volume", it["Name"], it["Name"], it["Labels"] or {}) for it in volumes),
        *(
            Resource("network", it["Id"], it["Name"], it["Labels"] or {})
            for it in api.networks(filters=filters)
        ),
    ]


def remove_ours(engine: Engine, phase: str, chosen: Callable[[Resource], bool]) -> None:
    """Remove the chosen ones among what this user's trials made, and wait until they are gone."""
    from docker.errors import APIError

    def remaining(api: "APIClient") -> list[Resource]:
        owned = resources(api, OWNER_LABEL)
        return [it for it in owned if it.owner and it.owner.parent == scratch_root() and chosen(it)]

    deadline = time.monotonic() + engine.patience_sec
    with engine.api(phase) as api:
        while containers := [it for it in remaining(api) if it.kind == "container"]:
            if time.monotonic() > deadline:
                raise SandboxError(f"{phase}: the engine still holds {containers[0].name}.")
            # Sandboxes go first, since they would make more siblings, or remove them too.
            sandboxes = [it for it in containers if SANDBOX_LABEL in it.labels]
            for sandbox in sandboxes:
                _remove_container(api, sandbox)
            if not sandboxes:
                _remove_side_by_side(engine, phase, containers[:_AT_ONCE], deadline)
        for each in remaining(api):
            with suppress(APIError):
                (api.remove_volume if each.kind == "volume" else api.remove_network)(each.id)
        if left := remaining(api):
            raise SandboxError(
                f"{phase}: the {left[0].kind} {left[0].name} cannot be removed. "
                "Remove the container that still uses it, or restart the engine."
            )


def _remove_side_by_side(
    engine: Engine, phase: str, containers: Sequence[Resource], deadline: float
) -> None:
    """Failures are silent here, since the caller looks at what is left."""
    from docker.errors import APIError

    # Docker 20.10 miscounts a network's members when several leave at once, by being killed too,
    # and then never lets it go.
    exits = {network: threading.Lock() for it in containers for network in it.networks}

    def remove(container: Resource) -> None:
        with suppress(SandboxError), engine.api(phase) as api:
            for network in container.networks:
                with exits[network], suppress(APIError):  # The host's network cannot be left.
                    api.disconnect_container_from_network(container.id, network)
            _remove_container(api, container)

    # Daemons, because a silent engine must not hold up an interrupted exit.
    threads = [threading.Thread(target=remove, args=[it], daemon=True) for it in containers]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(deadline - time.monotonic())


def _remove_container(api: "APIClient", container: Resource) -> None:
    from docker.errors import APIError

    try:
        api.remove_container(container.id, v=True, force=True)
    except APIError:  # It is removing itself.
        time.sleep(0.05)
