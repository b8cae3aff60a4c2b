"""Choose the backend of a run."""

from supabase_evals.sandbox.embedded.backend import EmbeddedBackend
from supabase_evals.sandbox.protocol import Backend, BackendName


def pick_backend(name: BackendName | None, *, shared_engine: bool = False) -> Backend:
    """The named backend. Without a name: Docker when an engine answers, else the embedded one."""
    if name == "embedded":
        return EmbeddedBackend()
    from supabase_evals.sandbox.docker import DockerBackend, engine_answers

    if name == "docker" or engine_answers():
        return DockerBackend(shared_engine=shared_engine)
    return EmbeddedBackend()
