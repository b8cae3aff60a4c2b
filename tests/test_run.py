"""`run` and `list` as a user meets them, on tiny evals in real sandboxes."""

import json
import os
import pty
import subprocess
from pathlib import Path

import pytest

from supabase_evals.framework import __version__, load_trial
from tests.support.projects import COMMAND, SCORER
from tests.support.scripted_model import ScriptedModel


@pytest.fixture(autouse=True)
def _tiny(project):
    project.add_eval()
    project.add_experiment()


def test_a_trial_is_stored_with_its_evidence_and_workspace(project):
    project.write("evals/cli/tiny/local/notes.txt", "old\n")
    project.write(
        "evals/cli/tiny/solutions/reference.sh", "echo new > notes.txt; touch done; echo Hi"
    )
    [row] = project.json("run")
    assert list(row) == [
        "eval",
        "experiment",
        "run",
        "outcome",
        "reason",
        "checks",
        "metrics",
        "path",
    ]
    assert (row["outcome"], row["metrics"]["cliVersion"]) == ("passed", "2.121.0")
    trial = load_trial(row["path"])
    assert trial.record.source == "solution"
    assert set(trial.record.stage_seconds) == {
        "install",
        "stage",
        "act",
        "capture",
        "store",
        "teardown",
        "score",
    }
    assert trial.evidence().transcript.report.strip() == "Hi"
    assert (trial.path / "workspace/notes.txt").read_text() == "new\n"
    assert "-old\n+new\n" in trial.workspace_diff()


def test_a_failed_agent_exits_0_and_its_stand_in_is_stored_apart(project):
    table = project.cli("run", "--agent", "none").stdout
    assert "FAILED tiny on arm+none" in table
    assert "failed: done exists: " in table
    assert os.listdir(project.path / "results") == ["arm+none"]  # noqa: PTH208


def test_planning_needs_no_registry_and_imports_no_scorer(project):
    project.add_eval("bad", scorer="raise SystemExit(9)", hostedProject="true")
    project.add_experiment(cli="beta")
    env = {"NPM_CONFIG_REGISTRY": "http://127.0.0.1:1"}
    assert project.json("run", "--dry", "--runs", "3", env=env) == [
        {"eval": "bad", "experiment": "arm", "suite": "cli", "skip": "it needs a hosted project"},
        {"eval": "tiny", "experiment": "arm", "suite": "cli", "skip": None},
    ]
    assert project.json("list", "--eval", "tiny,bad", env=env) == ["arm"]
    assert project.json("list", "--eval", "bad", env=env) == []


def test_an_experiment_that_cannot_run_is_shown_with_its_remedy(project):
    project.add_experiment("paid", agent="Codex('gpt-5.6-luna')")
    assert "OPENAI_API_KEY" in project.cli("run").stdout.partition("Not run: paid")[2]
    project.cli("run", "--strict", status=1)
    [row] = project.json("run", "--experiment", "paid", status=1)
    assert (row["outcome"], row["path"]) == ("skipped", None)


@pytest.mark.parametrize(
    "args",
    [["--shard", "3/2"], ["--cli-version", "latest"], ["--solution", "no.sh"], ["--agent", "me"]],
)
def test_bad_usage_exits_2_and_names_the_flag(project, args):
    assert args[0] in project.cli("run", *args, status=2).stderr


def test_a_bad_scorer_stops_the_run_before_any_trial(project):
    project.add_eval("worse", scorer="\nimport nowhere")
    assert "scorer.py:2: ModuleNotFoundError" in project.cli("run", status=2).stderr
    assert project.trials() == []


def test_a_scorer_that_crashes_is_an_error_and_no_failure(project):
    project.add_eval(scorer="def score(evidence):\n    yield 1 / 0")
    [row] = project.json("run", status=1)
    assert row["outcome"] == "error"
    assert "scorer.py:2: ZeroDivisionError" in row["reason"]


def test_a_probe_that_crashes_costs_no_evidence(project):
    scorer = (
        SCORER
        + """    yield evidence.probed("x")\n\ndef probe(shell, evidence):\n    return {}["x"]"""
    )
    project.add_eval(scorer=scorer)
    [row] = project.json("run", status=1)
    assert [check["status"] for check in row["checks"]] == ["passed", "unknown"]
    assert "the probe raised KeyError" in row["reason"]


def test_a_trial_that_cannot_be_written_stops_no_other(project):
    scorer = SCORER.replace("done exists", r"half a character: \udc80")
    project.add_eval("odd", scorer=scorer)
    rows = project.json("run", "--run-index", "2", "--concurrency", "1", status=1)
    assert [(row["run"], row["outcome"]) for row in rows] == [(2, "error"), (2, "passed")]


def test_a_filter_with_no_name_does_not_select_everything(project):
    assert "no name" in project.cli("run", "--eval", "", status=2).stderr


def test_version_and_shell_completion(project):
    assert project.cli("--version").stdout == f"supabase-evals {__version__}\n"
    asking = {"_SUPABASE_EVALS_COMPLETE": "complete_bash", "COMP_CWORD": "2"}
    words = {"COMP_WORDS": "supabase-evals run --skip"}
    assert project.cli(env=asking | words).stdout == "--skip-existing\n"


def test_a_probe_joins_the_evidence_and_metrics_never_gate(project):
    scorer = """
    from supabase_evals.scoring import passed
    def probe(shell, evidence):
        return {"seen": shell.run(["cat", "/tmp/left"], timeout_sec=60).stdout}
    def score(evidence):
        yield passed(evidence.probed("seen")).named("probed")
    def metrics(evidence):
        raise KeyError("gone")
    """
    project.add_eval(scorer=scorer, reference="printf behind > /tmp/left")
    [row] = project.json("run")
    assert row["checks"] == [{"name": "probed", "status": "passed", "notes": "behind"}]
    assert "KeyError" in row["metrics"]["metricsError"]


def test_the_evals_version_beats_the_experiments_and_its_cli_can_be_left_out(project):
    project.add_eval(
        reference="supabase --version | grep -x 2.117.0 && touch done", cliVersion="2.117.0"
    )
    project.add_eval("bare", reference="command -v supabase || touch done", skipCliInstall="true")
    assert [row["outcome"] for row in project.json("run")] == ["passed", "passed"]


def test_a_known_red_cell_still_fails_and_is_announced_when_green(project):
    project.add_experiment(more="known_red={'tiny': 'a known gap'}")
    assert "passed (known red, now green)" in project.cli("run").stdout
    project.add_eval(reference="true")
    table = project.cli("run").stdout
    assert "failed (known)" in table
    assert "a known gap" in table


def test_controls_say_whose_gap_a_red_cell_is(project):
    project.add_eval("broken", reference="true")
    gaps = {row["eval"]: row["gap"] for row in project.json("run", "--agent", "none", "--controls")}
    assert "reference fails" in gaps["broken"]
    assert "reference passes" in gaps["tiny"]


def test_an_odd_workspace_is_stored_without_following_its_links(project, tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("outside the tree")
    project.add_eval(
        reference=f"""
        ln -s {secret} out; ln -s loop loop; ln -s nowhere dangling; mkfifo pipe
        printf '\\xff\\0' > $'bad\\xffname'; truncate -s 1G huge; install -m 4755 /dev/null done
        """
    )
    [row] = project.json("run")
    trial = load_trial(row["path"])
    workspace = trial.path / "workspace"
    assert (workspace / "out").readlink() == secret
    assert (workspace / "done").stat().st_mode & 0o7777 == 0o755
    assert [note.split(":")[0] for note in trial.record.workspace_omitted] == ["huge", "pipe"]
    assert "outside the tree" not in trial.workspace_diff() + trial.evidence().model_dump_json()


def test_the_agent_finds_no_scorer_and_no_solution(project):
    project.write("evals/cli/tiny/solutions/wrong.sh", "# needle-in-a-solution")
    project.write("evals/cli/tiny/local/seeded", "needle-in-the-seed")
    search = project.write(
        "search.sh",
        """
        find / -regex "/\\(proc\\|dev\\|usr\\)" -prune -o -type f -size -64k -print0 2>/dev/null |
          xargs -0 grep -ls -e 'needle[-]in' -e 'done [e]xists'
        git log --all --oneline 2>/dev/null
        """,
    )
    [row] = project.json("run", "--solution", search)
    assert load_trial(row["path"]).evidence().transcript.report.split() == ["/workspace/seeded"]


def test_a_terminal_gets_live_progress_and_stdout_stays_json(project):
    screen, terminal = pty.openpty()
    with os.fdopen(screen, "rb", buffering=0) as shown:
        env = os.environ | {"TERM": "xterm"}
        run = subprocess.run(
            [COMMAND, "run", "--json"],
            cwd=project.path,
            stdout=subprocess.PIPE,
            stderr=terminal,
            env=env,
        )
        os.close(terminal)
        assert b"\x1b[" in shown.read(65536)
    assert Path(json.loads(run.stdout)[0]["path"]).is_dir()


def test_a_scripted_model_needs_an_address_of_its_own(project):
    project.add_experiment(agent="Codex('gpt-5.6-luna')")
    env = {"OPENAI_API_KEY": "made-up", "HTTPS_PROXY": "http://127.0.0.1:1"}
    [row] = project.json("run", "--scripted-model", env=env, status=1)
    assert (row["outcome"], "needs OPENAI_BASE_URL" in row["reason"]) == ("skipped", True)


def test_a_terminal_is_asked_before_paid_trials(project):
    project.add_experiment(agent="Codex('gpt-5.6-luna')")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"n\n")
    with ScriptedModel([]) as model:
        run = subprocess.run(
            [COMMAND, "run", "--runs", "3", "--offline"],
            cwd=project.path,
            env=os.environ | model.env,
            stdin=terminal,
            capture_output=True,
            text=True,
        )
    os.close(keyboard)
    os.close(terminal)
    assert "Start 3 paid model trials?" in run.stderr
    assert (run.returncode, model.requests, project.trials()) == (1, [], [])
