"""The runner is killed at seeded random moments, and resumed each time."""

import os
import random
import time

import psutil

from tests.support.processes import name_if_alive

KILLS = 30
RUNS = 250


def test_thirty_kills_leave_one_whole_record_a_trial_and_nothing_else(project, tmp_path):
    project.add_eval(reference="setsid sleep 600 & sleep 0.1; touch done")
    project.add_experiment()
    (scratch := tmp_path / "scratch").mkdir()
    env = {"TMPDIR": str(scratch)}
    args = ("run", "--runs", RUNS, "--concurrency", "3", "--skip-existing")
    chance, seen = random.Random(7), []
    for kill in range(KILLS):
        with project.start(*args, env=env) as run:
            runner = psutil.Process(run.pid)
            # Most kills wait for trials to be under way; the others hit the start-up.
            if kill % 5:
                run.stderr.readline()
            time.sleep(chance.uniform(0, 0.15 if kill % 5 else 0.8))
            runner.suspend()
            seen += runner.children(recursive=True)
            runner.kill()
        assert run.returncode < 0, "the run was over before it could be killed"
    assert 0 < len(project.trials()) < RUNS

    project.cli(*args, env=env)

    trials = project.trials()
    assert sorted(trial.record.run for trial in trials) == list(range(1, RUNS + 1))
    assert {trial.record.outcome for trial in trials} == {"passed"}
    assert all(trial.evidence() and (trial.path / "workspace/done").exists() for trial in trials)
    assert os.listdir(project.path / "results") == ["arm"]  # noqa: PTH208
    assert list(scratch.iterdir()) == []
    assert [
        mount for mount in psutil.disk_partitions(all=True) if str(scratch) in mount.mountpoint
    ] == []
    assert seen
    assert [process for process in seen if name_if_alive(process)] == []
