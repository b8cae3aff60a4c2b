import pytest

from supabase_evals.sandbox import EmbeddedBackend, SandboxError, SandboxSpec, start_project
from supabase_evals.sandbox.project import exclusions
from supabase_evals.sandbox.releases import install_cli
from tests.support.sandboxes import scripted_cli, sh


def test_each_of_the_clis_backends_gets_its_own_names():
    backend = EmbeddedBackend()
    with backend.start(SandboxSpec(cli=install_cli("2.121.0", backend.architecture))) as box:
        legacy = sh(box, "supabase start --help").stdout
        managed = sh(box, "SUPABASE_EXPERIMENTAL_STACK=1 supabase start --help").stdout
    wanted = ["gotrue", "kong", "postgrest", "storage-api", "imgproxy", "studio", "edge-runtime"]
    assert ",".join(exclusions(wanted, legacy)) == (
        "realtime,mailpit,postgres-meta,logflare,vector,supavisor"
    )
    assert exclusions(wanted, managed) == ["realtime", "mail", "analytics", "pooler"]
    assert (len(exclusions([], legacy)), len(exclusions([], managed))) == (13, 9)


def test_a_start_that_fails_is_the_harnesss_error(tmp_path):
    spec = SandboxSpec(cli=scripted_cli(tmp_path, 'echo "cannot $*" >&2; exit 1'))
    with (
        EmbeddedBackend().start(spec) as box,
        pytest.raises(SandboxError, match=r"^Starting the project: cannot start$"),
    ):
        start_project(box, spec, None)
