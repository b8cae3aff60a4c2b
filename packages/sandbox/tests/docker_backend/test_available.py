"""Sandboxes that are given the engine."""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from supabase_evals.sandbox import SandboxError, SandboxSpec, UnavailableError
from supabase_evals.sandbox.docker import DockerBackend
from tests.support.sandboxes import PATIENCE_SEC, sh

pytestmark = [pytest.mark.xdist_group("docker"), pytest.mark.usefixtures("on_engine")]

SUPABASE = {"com.supabase.cli.project": "mine"}


@pytest.fixture
def spec(engine):
    return SandboxSpec("available", env={"IMAGE": engine.base_image})


def enter_and_leave(backend, spec):
    with backend.start(spec) as sandbox:
        return sandbox.started_ms


def test_a_sibling_shares_the_workspace_by_either_path_and_its_port_is_on_localhost(spec):
    script = """set -e
        [ "$(cd /workspace && pwd -P)" = "$PWD" ]
        echo hello |
          docker run --rm -i -v "$PWD:/a" -v /workspace:/b $IMAGE sh -c 'tee /a/x; cat /b/x'
        server='http.createServer((request, response) => response.end("hi")).listen(80)'
        docker run -d -p 5000:80 $IMAGE node -e "$server" >&2
        curl -s --retry 100 --retry-all-errors --retry-delay 1 localhost:5000"""
    with DockerBackend().start(spec) as sandbox:
        assert sandbox.workspace == str(sandbox.workspace_on_host)
        assert sh(sandbox, script).stdout == "hello\nhello\nhi"


def test_a_sibling_can_mount_what_the_agent_keeps_in_its_home_and_in_tmp(spec):
    script = """set -e
        mkdir ~/state; echo home >~/state/file; echo tmp >/tmp/file
        docker run --rm --mount type=bind,src=$HOME/state,dst=/a -v /tmp/file:/b \\
          $IMAGE cat /a/file /b"""
    with DockerBackend().start(spec) as sandbox:
        assert sh(sandbox, script).stdout == "home\ntmp\n"


def test_a_sibling_that_mounts_the_usual_socket_gets_this_engine(engine, spec):
    script = "docker run --rm -v /var/run/docker.sock:/run/docker.sock $IMAGE docker info"
    with DockerBackend().start(spec) as sandbox:
        assert engine.client.info()["DockerRootDir"] in sh(sandbox, script).stdout


def test_the_agent_does_not_see_sandboxes_among_the_containers(spec):
    backend = DockerBackend()
    # Starting the second also shows that a replay can run while its trial has the turn.
    with backend.start(spec) as sandbox, backend.start(SandboxSpec()):
        script = "docker create --name made $IMAGE true >&2; docker ps -a --format '{{.Names}}'"
        assert sh(sandbox, script).stdout == "made\n"


def test_teardown_takes_all_that_the_trial_made_and_nothing_of_a_bystanders(engine, spec):
    client = engine.client
    client.volumes.create("earlier")
    script = """set -e
        docker network create net; docker volume create named
        docker run -d --restart always --network net -v implied:/a -v earlier:/b $IMAGE sleep 300
        docker rm $(docker create -v /anonymous --mount source=mounted,target=/c $IMAGE true)
        curl -sf --unix-socket /run/docker.sock --json '{"Name": "raw"}' engine/volumes/create"""
    with DockerBackend(shared_engine=True).start(spec) as sandbox:
        client.networks.create("supabase_network_mine", labels=SUPABASE)
        client.volumes.create("supabase_db_mine", labels=SUPABASE)
        client.containers.create(engine.base_image, "true", name="bystander", labels=SUPABASE)
        assert sh(sandbox, script).exit_code == 0
        assert len(engine.contents()) == 4 + 10
    assert engine.contents() == {
        ("volume", "earlier"),
        ("network", "supabase_network_mine"),
        ("volume", "supabase_db_mine"),
        ("container", "bystander"),
    }


def test_siblings_that_go_side_by_side_leave_no_network_stuck(engine, spec):
    script = """set -e
        docker network create one; docker network create two
        for n in 1 2 3 4 5 6; do docker run -d --name c$n --network one $IMAGE sleep 300; done
        docker network connect two c1; docker network connect two c2
        docker run -d --network host $IMAGE sleep 300"""
    with DockerBackend().start(spec) as sandbox:
        assert sh(sandbox, script).exit_code == 0
    assert not engine.contents()


def test_a_network_that_cannot_be_removed_is_reported_and_holds_nothing_up(engine, spec, caplog):
    with DockerBackend().start(spec) as sandbox:
        sh(sandbox, "docker network create joined")
        engine.client.containers.run(engine.base_image, "sleep 300", network="joined", detach=True)
    assert "network joined cannot be removed" in caplog.text
    assert enter_and_leave(DockerBackend(), spec)


@pytest.mark.parametrize("kind", ["container", "volume"])
def test_an_engine_with_the_users_own_stack_is_refused_unless_shared(engine, spec, kind):
    if kind == "volume":
        engine.client.volumes.create("mine", labels=SUPABASE)
    else:
        engine.client.containers.create(engine.base_image, "true", name="mine", labels=SUPABASE)
    with pytest.raises(UnavailableError, match=f"{kind} mine.*--shared-engine"):
        enter_and_leave(DockerBackend(), spec)
    assert "--shared-engine" in DockerBackend().obstacle(spec)
    assert DockerBackend().obstacle(SandboxSpec("no-daemon")) is None
    assert DockerBackend(shared_engine=True).obstacle(spec) is None


def test_trials_take_turns_and_a_waiting_one_can_be_aborted(spec):
    patient, impatient = DockerBackend(), DockerBackend()
    with ThreadPoolExecutor() as pool:
        with DockerBackend().start(spec) as first:
            sh(first, "docker volume create supabase_db_first")
            second, third = (pool.submit(enter_and_leave, it, spec) for it in (patient, impatient))
            last_seen_ms = int(sh(first, "sleep 3; date +%s%3N").stdout)
            impatient.abort()
            with pytest.raises(SandboxError, match="stopped"):
                third.result(PATIENCE_SEC)
        assert second.result(PATIENCE_SEC) > last_seen_ms


AS_A_USER = """
import os, sys
from supabase_evals.sandbox import SandboxSpec
from supabase_evals.sandbox.docker import DockerBackend

def play(script):
    spec = SandboxSpec("available", env={"IMAGE": os.environ["SUPABASE_EVALS_BASE_IMAGE"]})
    with DockerBackend().start(spec) as sandbox:
        assert sandbox.run(["sh", "-ec", script], timeout_sec=120).exit_code == 0
        return (sandbox.workspace_on_host / "private").read_text()

play("touch private")  # This loads the libraries, which the user may not be allowed to read.
os.environ["SUPABASE_EVALS_CACHE"] = os.environ["HOME"] = sys.argv[1]
os.setgroups([int(sys.argv[2])])
os.setgid(1234)
os.setuid(1234)
print(play("umask 077; id -u >private; docker run --rm -v /workspace:/w $IMAGE mkdir -p /w/a/b"))
"""


def test_an_unprivileged_user_can_read_the_agents_files_and_remove_a_siblings(engine):
    socket = Path(engine.host.removeprefix("unix://"))
    socket.parent.chmod(0o711)
    with tempfile.TemporaryDirectory(suffix=" home") as home:
        os.chown(home, 1234, 1234)
        argv = [sys.executable, "-c", AS_A_USER, home, str(socket.stat().st_gid)]
        done = subprocess.run(argv, capture_output=True, text=True, check=False)
        assert (done.stdout.strip(), done.stderr) == ("1234", "")
        assert [path.suffix for path in Path(home, "docker").iterdir()] == [".lock"]
    assert not engine.contents()
