"""What every backend must do about Docker states, shims, the call log and the marker."""

import json
import time

import pytest

from supabase_evals.sandbox import (
    HOME,
    Mount,
    SandboxError,
    SandboxSpec,
)
from tests.support.sandboxes import (
    PATIENCE_SEC,
    eventually,
    processes_with,
    sh,
    unique_sleep,
)

MARKER = "/tmp/supabase-eval-runtime.json"


def calls_with(sandbox, word):
    return [call for call in sandbox.cli_calls() if word in call.args]


def test_absent_has_no_docker_anywhere(backend):
    with backend.start(SandboxSpec("absent")) as sandbox:
        done = sh(sandbox, "for t in docker dockerd podman supabase; do env $t; echo $?; done")
        assert done.stdout.split() == ["127"] * 4
        names = r"\( -name docker -o -name dockerd -o -name podman \) -type f -executable"
        found = sh(sandbox, f"command -v docker; find /usr/*bin /usr/local /opt /run {names}")
        assert found.stdout == ""


def test_no_daemon_has_a_client_that_cannot_connect(box):
    assert sh(box, "docker --version").stdout.startswith("Docker version ")
    done = sh(box, "docker ps")
    assert done.exit_code == 1
    assert done.stderr.startswith("Cannot connect to the Docker daemon at tcp://127.0.0.1:1.")


@pytest.mark.parametrize("shell", ["bash -c", "bash -lc", "env -i bash -lc", "env -i sh -lc"])
def test_shims_hold_in_any_shell_and_after_unset(box, shell):
    script = """unset DOCKER_HOST; supabase 'echo $DOCKER_HOST'; docker ps 2>&1; echo "$PATH" """
    host, refusal, path = sh(box, f'{shell} "$S"', env={"S": script}).stdout.splitlines()
    assert host == "tcp://127.0.0.1:1"
    assert refusal.startswith("Cannot connect")
    assert path.startswith("/usr/local/bin:/opt/my tools:")


def test_shims_and_marker_cannot_be_changed(box):
    script = """for file in $(command -v supabase docker) "$0"; do
      chmod u+w $file; echo x >>$file || rm -f $file || mv $file $file.old || echo held
    done"""
    assert box.run(["bash", "-c", script, MARKER], timeout_sec=60).stdout == "held\n" * 3


def test_the_marker_tells_the_truth(box):
    assert json.loads(sh(box, f"cat {MARKER}").stdout) == {
        "runtime": "local-stack",
        "channel": "beta",
        "cliVersion": "0.0.1",
        "docker": "no-daemon",
        "sessionStartedMs": box.started_ms,
    }


def test_a_docker_that_shows_through_is_an_error(backend, tmp_path):
    (tmp_path / "docker").touch(0o755)
    spec = SandboxSpec("absent", mounts=(Mount(tmp_path, "/opt/x"),), path=("/opt/x",))
    with pytest.raises(SandboxError, match=r"absent.*found /opt/x/docker"), backend.start(spec):
        pass


def test_a_hidden_cli_is_there_for_the_harness_only(backend, cli):
    with backend.start(SandboxSpec(cli=cli, cli_on_path=False)) as sandbox:
        assert sh(sandbox, "supabase true").exit_code == 127
        assert sandbox.run([sandbox.cli_path, "echo hi"], timeout_sec=60).stdout == "hi\n"
        assert not sandbox.cli_calls()


def test_the_shim_passes_everything_on_and_logs_the_call(box):
    before_ms = time.time() * 1000
    program = 'cat; echo "$2" >&2; exit 7'
    done = box.run(
        ["supabase", program, "it's\n$odd", "", "logged"],
        cwd="/tmp",
        env={"SUPABASE_HOME": "/tmp/my home"},
        stdin=b"input",
        timeout_sec=PATIENCE_SEC,
    )
    assert (done.exit_code, done.stdout, done.stderr) == (7, "input", "it's\n$odd\n")
    [call] = calls_with(box, "logged")
    assert call.args == (program, "it's\n$odd", "", "logged")
    assert (call.cwd, call.exit_code, call.stderr_tail) == ("/tmp", 7, done.stderr)
    assert (call.env["HOME"], call.env["SUPABASE_HOME"]) == (HOME, "/tmp/my home")
    assert before_ms - 1 <= call.started_ms <= time.time() * 1000 - call.duration_ms + 1


@pytest.mark.parametrize("name", ["INT", "TERM", "HUP"])
def test_the_shim_passes_signals_on(box, name):
    program = f"trap 'exit 42' {name}; sleep 0.2; kill -{name} $PPID; while :; do sleep 0.1; done"
    assert box.run(["supabase", program], timeout_sec=PATIENCE_SEC).exit_code == 42


def test_killing_the_shim_kills_the_cli(box):
    sleep = unique_sleep()
    done = box.run(["supabase", f"kill -KILL $PPID; exec {sleep}", "killed"], timeout_sec=60)
    assert done.exit_code == 137
    eventually(lambda: not processes_with(sleep))
    assert [call.exit_code for call in calls_with(box, "killed")] == [None]


def test_a_daemon_that_holds_stderr_neither_hangs_the_shim_nor_dies(box):
    daemon = "until [ -e /tmp/speak ]; do sleep 0.05; done; echo late >&2"
    done = sh(box, f"supabase '({daemon}) & echo early >&2' 2>errors")
    errors = box.workspace_on_host / "errors"
    assert (done.exit_code, errors.read_text()) == (0, "early\n")
    sh(box, "touch /tmp/speak")
    eventually(lambda: errors.read_text() == "early\nlate\n")


def test_concurrent_calls_are_logged_apart(box):
    sh(box, """for n in {1..12}; do supabase 'echo $2 >&2; exit $2' $n many & done; wait""")
    seen = {(call.args[1], call.exit_code, call.stderr_tail) for call in calls_with(box, "many")}
    assert seen == {(str(n), n, f"{n}\n") for n in range(1, 13)}


def test_the_log_holds_no_secrets(box):
    url = "postgresql://me:hunter2@db/x"
    env = {"SUPABASE_ACCESS_TOKEN": "hunter2", "SUPABASE_DB_URL": url, "OTHER": "hunter2"}
    sh(box, f"supabase 'echo $3 >&2' --db-url {url} -p hunter2 --token=hunter2 private", env=env)
    [call] = calls_with(box, "private")
    assert "hunter2" not in repr(call)
    assert call.stderr_tail == "postgresql://me:[hidden]@db/x\n"
