"""Whole trials on a real engine, with the CLI's legacy backend on stand-in images."""

import signal

import pytest

from supabase_evals.sandbox.releases import install_cli
from tests.support.engine import engine, on_engine
from tests.support.legacy_stack import provide_legacy_images
from tests.support.projects import CHECKOUT
from tests.support.sandboxes import eventually

__all__ = ["engine", "on_engine"]
pytestmark = [pytest.mark.xdist_group("docker"), pytest.mark.usefixtures("on_engine")]

PINNED = "2.117.0"
RUN = ("run", "--sandbox", "docker")


@pytest.fixture(scope="module")
def _legacy_images(engine):
    provide_legacy_images(engine, install_cli(PINNED, "amd64"))


def play_005(project, experiment, agent="reference"):
    selection = ("--eval", "build-database-005-apply-schema-change", "--experiment", experiment)
    places = ("--root", CHECKOUT, "--results", project.path / "results")
    [row] = project.json(*RUN, *selection, *places, "--agent", agent)
    return row


def test_005_passes_on_a_dockerless_arm(project):
    row = play_005(project, "reference-cli-nodaemon")
    assert (row["outcome"], row["metrics"]["runtime"]) == ("passed", "native"), row


@pytest.mark.usefixtures("_legacy_images")
def test_005_passes_on_the_pinned_arms_legacy_backend(project, engine):
    row = play_005(project, "codex-gpt-5.6-luna")
    assert (row["outcome"], row["metrics"]["backend"]) == ("passed", "legacy"), row
    assert row["metrics"]["cliVersion"] == PINNED
    assert not engine.contents()


def test_doing_nothing_there_fails_and_is_no_error(project):
    row = play_005(project, "codex-gpt-5.6-luna", agent="none")
    assert [check["status"] for check in row["checks"][:4]] == ["failed"] * 4, row


@pytest.mark.usefixtures("_legacy_images")
def test_a_project_is_pre_started_with_only_its_services(project):
    running = "docker ps --format '{{.Names}}' | sort | xargs"
    reference = f'[ "$({running})" = "supabase_db_demo supabase_kong_demo" ] && touch done'
    project.add_eval(
        projectRunning="true", needsDocker="true", services="[kong]", reference=reference
    )
    config = "".join(f"[{name}]\nenabled = false\n" for name in ("auth", "storage", "realtime"))
    project.write("evals/cli/tiny/local/supabase/config.toml", f'project_id = "demo"\n{config}')
    project.add_experiment(cli=PINNED, docker="available")
    assert [row["outcome"] for row in project.json(*RUN)] == ["passed"]


@pytest.fixture
def _ctrl_c_is_heeded():
    """A shell's background job ignores it, and so would the job's children."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.mark.usefixtures("_ctrl_c_is_heeded")
@pytest.mark.parametrize("ending", ["timeout", "Ctrl-C"])
def test_only_a_bystanders_things_are_left_after(project, engine, ending):
    sibling = f"docker run -d --name its -v its:/data --network its {engine.base_image} sleep 900"
    project.add_eval(reference=f"docker network create its; {sibling}; sleep 900")
    project.add_experiment(cli=PINNED, docker="available")
    with project.start(*RUN, "--timeout-sec", 20 if ending == "timeout" else 900) as run:
        eventually(lambda: ("container", "its") in engine.contents())
        engine.client.containers.run(
            engine.base_image, "sleep 900", name="theirs", volumes=["theirs:/data"], detach=True
        )
        if ending == "Ctrl-C":
            run.send_signal(signal.SIGINT)
        _, log = run.communicate()
    assert (run.returncode == 0) == (ending == "timeout"), log
    assert engine.contents() == {("container", "theirs"), ("volume", "theirs")}
    assert engine.client.containers.get("theirs").status == "running"
