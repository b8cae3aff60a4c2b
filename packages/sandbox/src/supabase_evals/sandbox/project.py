"""Start a project's stack before the agent gets its turn."""

from collections.abc import Sequence

from supabase_evals.sandbox.errors import SandboxError, UnavailableError
from supabase_evals.sandbox.protocol import Sandbox
from supabase_evals.sandbox.spec import SandboxSpec

START_TIMEOUT_SEC = 900.0

_MANAGED_NAMES = {
    "gotrue": "auth",
    "realtime": "realtime",
    "storage-api": "storage",
    "imgproxy": "storage",
    "kong": None,
    "mailpit": "mail",
    "postgrest": "rest",
    "postgres-meta": "studio",
    "studio": "studio",
    "edge-runtime": "functions",
    "logflare": "analytics",
    "vector": "analytics",
    "supavisor": "pooler",
}
"""Each service of the legacy backend, and the part of the managed stack that does its job."""


def start_project(sandbox: Sandbox, spec: SandboxSpec, services: Sequence[str] | None) -> None:
    """Start the workspace's stack: the database and `services`, or everything for None.

    With Docker that is the CLI's default backend, and without it the managed one. The call is
    not in the call log.
    """
    if sandbox.cli_path is None:
        raise UnavailableError("Starting the project: the sandbox has no CLI.")
    managed = not spec.mount_docker_socket
    excluded = exclusions(services, managed=managed)
    done = sandbox.run(
        [sandbox.cli_path, "start", *(["-x", ",".join(excluded)] if excluded else [])],
        env={"SUPABASE_EXPERIMENTAL_STACK": "1"} if managed else None,
        timeout_sec=START_TIMEOUT_SEC,
        max_output_bytes=2000,
    )
    if done.exit_code != 0:
        cause = f"not done after {START_TIMEOUT_SEC:g} s" if done.timed_out else done.stderr.strip()
        raise SandboxError(f"Starting the project: {cause}")


def exclusions(services: Sequence[str] | None, *, managed: bool) -> list[str]:
    """What `start -x` must name so that only `services` run. Either backend's names will do."""
    if services is None:
        return []
    wanted = set(services)
    kept = {name for name, part in _MANAGED_NAMES.items() if wanted & {name, part}}
    if not managed:
        return [name for name in _MANAGED_NAMES if name not in kept]
    return sorted(set(filter(None, _MANAGED_NAMES.values())) - {_MANAGED_NAMES[n] for n in kept})
