"""Fixtures of the conformance suite, whose tests run on both backends."""

import pytest

from supabase_evals.sandbox import EmbeddedBackend, SandboxSpec
from supabase_evals.sandbox.docker import DockerBackend
from tests.support.engine import engine  # noqa: F401
from tests.support.sandboxes import MADE_UP_KEY, scripted_cli


@pytest.fixture(
    scope="module",
    params=["embedded", pytest.param("docker", marks=pytest.mark.xdist_group("docker"))],
)
def new_backend(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENAI_API_KEY", MADE_UP_KEY)
        if request.param == "docker":
            for name, value in request.getfixturevalue("engine").env.items():
                patch.setenv(name, value)
        yield {"embedded": EmbeddedBackend, "docker": DockerBackend}[request.param]


@pytest.fixture(scope="module")
def backend(new_backend):
    return new_backend()


@pytest.fixture(scope="module")
def cli(tmp_path_factory):
    return scripted_cli(tmp_path_factory.mktemp("the cli"))


@pytest.fixture(scope="module")
def box(backend, cli):
    """One sandbox for all the tests that do it no harm."""
    spec = SandboxSpec("no-daemon", cli, path=("/opt/my tools",), env={"FROM_SPEC": "a b"})
    backend.prepare(spec)
    with backend.start(spec) as sandbox:
        yield sandbox
