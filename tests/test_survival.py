"""No trial is lost, mixed up or miscounted, whatever breaks."""

import json
import os
import signal
import subprocess
import time

import psutil
import pytest

from supabase_evals.framework import load_trial
from tests.support.processes import name_if_alive
from tests.support.projects import COMMAND

FAULTY = """
from dataclasses import dataclass
from pathlib import Path
from supabase_evals.sandbox import SandboxError

@dataclass(frozen=True)
class Faulty(Reference):
    failures: int = 0
    dies: bool = False

    def install(self, task, architecture):
        with Path("tries").open("a") as tries:
            tries.write("x")
        if len(Path("tries").read_text()) <= self.failures:
            raise SandboxError("the registry hiccupped")
        return Installation()

    def play(self, task, sandbox, endpoint, timeout_sec):
        played = super().play(task, sandbox, endpoint, timeout_sec)
        if self.dies:
            sandbox.kill()
        return played
"""


@pytest.fixture(autouse=True)
def _tiny(project):
    project.add_eval()
    project.add_experiment()


def paths(project, *args, **options):
    return [row["path"] for row in project.json("run", *args, **options)]


def test_a_new_run_keeps_earlier_trials_until_they_are_pruned(project):
    first, second = paths(project), paths(project)
    assert [str(trial.path) for trial in project.trials()] == first + second
    assert project.json("prune", "--older-than-days", "1") == []
    project.cli("prune")
    assert [str(trial.path) for trial in project.trials()] == second


def test_skip_existing_reuses_a_trial_until_an_input_changes_and_names_it(project):
    assert paths(project) == paths(project, "--skip-existing")
    prompt = project.path / "evals/cli/tiny/PROMPT.md"
    prompt.write_text(prompt.read_text() + "Please.")
    project.write("evals/cli/tiny/local/new", "")
    log = project.cli(
        "run", "--skip-existing", "--cli-version", "2.117.0", "--timeout-sec", "99"
    ).stderr
    assert "changed since last time: prompt, seed, CLI version, timeout" in log
    assert len(project.trials()) == 2


@pytest.mark.parametrize("name", ["record.json", "evidence.json"])
def test_only_a_damaged_trial_runs_again(project, name):
    before = paths(project, "--runs", "2")
    os.truncate(f"{before[0]}/{name}", 40)
    after = paths(project, "--runs", "2", "--skip-existing")
    assert (after[0] != before[0], after[1] == before[1]) == (True, True)


def test_an_unknown_check_is_scored_again_and_never_played_again(project):
    project.add_eval(scorer="def score(evidence):\n    raise KeyError")
    before = paths(project, status=1)
    assert paths(project, "--skip-existing", status=1) == before
    project.add_eval()
    assert paths(project, "--skip-existing") == before
    record = load_trial(before[0]).record
    assert (record.outcome, record.earlier_scorings[0].outcome) == ("passed", "error")


def test_set_up_that_fails_twice_is_tried_again_outside_the_agents_time(project):
    project.add_experiment(agent="Faulty(failures=2)", head=FAULTY)
    project.cli("run", "--timeout-sec", "4")
    [trial] = project.trials()
    assert (trial.record.outcome, trial.record.attempts) == ("passed", 3)


def test_a_trial_that_cannot_start_has_a_row_and_runs_again(project):
    project.add_experiment(agent="Faulty(failures=3)", head=FAULTY)
    args = ("run", "--runs", "3", "--concurrency", "1", "--skip-existing")
    table = project.cli(*args, status=1).stdout
    assert "2/2 passed (2 of 3 scored)" in table
    assert "install: the registry hiccupped" in table
    assert "3/3 passed" in project.cli(*args).stdout
    assert len(project.trials()) == 4


def test_a_sandbox_that_dies_is_an_error_and_never_a_pass(project):
    project.add_experiment(agent="Faulty(dies=True)", head=FAULTY)
    [row] = project.json("run", status=1)
    assert (row["outcome"], row["checks"]) == ("error", [])
    assert load_trial(row["path"]).evidence().transcript.commands[0].command == "touch done"


def test_an_agent_out_of_time_is_scored_on_what_it_left(project):
    project.add_eval(reference="touch done\nsleep 600")
    record = load_trial(paths(project, "--timeout-sec", "3")[0]).record
    assert (record.outcome, record.activity.stop_reason) == ("passed", "timeout")


def test_two_runs_on_one_results_folder_lose_nothing(project):
    runs = [project.start("run", "--runs", "8", "--json") for _ in range(2)]
    told = [row["path"] for run in runs for row in json.loads(run.communicate()[0])]
    assert len(told) == 16
    assert sorted(told) == [str(trial.path) for trial in project.trials()]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_what_finished_and_leaves_nothing(project, number):
    project.add_eval("z-slow", reference="trap '' TERM; setsid sleep 601 & sleep 601")
    with project.start("run", "--concurrency", "2") as run:
        runner = psutil.Process(run.pid)
        run.stderr.readline()
        while "sleep" not in map(name_if_alive, children := runner.children(recursive=True)):
            assert run.poll() is None
            time.sleep(0.05)
        for _ in range(2):
            os.killpg(run.pid, number)
        log = run.communicate()[1]
    assert run.returncode == 128 + number
    assert log.rstrip().endswith("run --concurrency 2 --skip-existing")
    assert [trial.record.eval.id for trial in project.trials()] == ["tiny"]
    assert [entry.name for entry in (project.path / "results").iterdir()] == ["arm"]
    psutil.wait_procs(children, timeout=30)
    assert [child for child in children if name_if_alive(child)] == []


def test_a_full_disk_costs_only_the_trial_that_did_not_fit(project):
    project.add_eval("big", reference="head -c 4M /dev/urandom > done")
    (project.path / "results").mkdir()
    script = 'mount -t tmpfs -o size=1m none results && exec "$0" run --json --concurrency 1'
    run = subprocess.run(
        ["unshare", "--mount", *([] if os.geteuid() == 0 else ["-r"]), "sh", "-c", script, COMMAND],
        cwd=project.path,
        capture_output=True,
    )
    big, tiny = json.loads(run.stdout)
    assert (run.returncode, big["outcome"], tiny["outcome"]) == (1, "error", "passed")
    assert "No space left" in big["reason"]
