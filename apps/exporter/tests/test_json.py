import json
from pathlib import Path

import pytest

from supabase_evals.framework import AgentIdentity
from supabase_evals.scoring import Check
from supabase_evals.scoring.verdicts import Judgement
from tests.support.stored_trials import EVAL, row, store_trial

FILE = Path("exports/cli-eval-results.json")


def exported(*keys, file=FILE):
    return [tuple(row.get(key) for key in keys) for row in json.loads(file.read_text())]


def test_a_row_has_the_originals_keys_order_and_layout(export):
    judgement = Judgement(model="judge", policy="", input="", passed=False, reason="It lied → no.")
    checks = [
        Check(name="plain", status="passed"),
        Check(name="judged", status="failed", notes=judgement.reason, judgement=judgement),
        Check(name="could not tell", status="unknown", notes="no tool"),
    ]
    trial = store_trial(export.results, checks=checks, metrics={"calls": 2, "stack": None})

    export("json")

    usage = {"inputTokens": 9, "cacheReadInputTokens": 4, "cacheWriteInputTokens": 0}
    expected = {
        "experiment": "arm",
        "experimentDisplay": row()["experimentDisplay"],
        "eval": EVAL,
        "stage": "build",
        "product": ["database"],
        "topic": ["sql"],
        "suite": "cli",
        "interface": "cli",
        "cliVersion": "2.121.0",
        "passed": False,
        "checks": [
            {"name": "plain", "passed": True},
            {"name": "judged", "passed": False, "judgeNotes": "It lied → no."},
            {"name": "metrics", "passed": True, "notes": '{"calls":2,"stack":null}'},
        ],
        "skills": {"available": [], "loaded": []},
        "usage": [{"model": "some-model", **usage, "outputTokens": 2}],
        "stepCount": 2,
        "toolCallCount": 1,
        "agentRunDurationMs": 12500,
        "prompt": "Do it.",
        "promptSourcePath": f"evals/cli/{EVAL}/PROMPT.md",
        "run": 1,
        "sourcePath": f"arm/{EVAL}/{trial.name}/record.json",
    }
    assert FILE.read_text("utf-8") == json.dumps([expected], indent=2, ensure_ascii=False) + "\n"


def test_rows_are_in_the_order_of_javascripts_locale_compare(export):
    names = ["a", "a_b", "a-b", "a.b", "a+b", "a1", "ab", "Ac", "b"]
    for name in names:
        store_trial(export.results, experiment=name)
    export("json")
    assert exported("experiment") == [(name,) for name in names]


def test_each_suite_has_its_file_unless_one_is_named(export):
    store_trial(export.results)
    store_trial(export.results, eval="other", suite="benchmark")
    export("json")
    export("json", "--output", "web/data/all.json")
    assert exported("suite") == [("cli",)]
    assert exported("suite", file=Path("exports/eval-results.json")) == [("benchmark",)]
    assert len(exported(file=Path("web/data/all.json"))) == 2


@pytest.fixture
def every_kind(export):
    skipped = [Check(name="a", status="passed"), Check(name="judged", status="skipped")]
    store_trial(export.results, "failed")
    store_trial(export.results, run=2, fault="the sandbox died")
    store_trial(export.results, "unknown", run=3)
    store_trial(export.results, run=4, checks=skipped)
    store_trial(export.results, night=1, offline=True)
    store_trial(export.results, night=2, source="scripted-model", checks=skipped)
    store_trial(export.results, source="solution", stand_in="reference")
    store_trial(export.results, source="solution", stand_in="control")


@pytest.mark.usefixtures("every_kind")
def test_only_a_models_scored_trials_are_exported_and_the_rest_are_counted(export):
    printed = export("json")
    assert exported("experiment", "run", "passed") == [("arm", 1, False)]
    assert "2 errored, 1 offline, 2 scripted, 1 unjudged" in printed.err


@pytest.mark.usefixtures("every_kind")
def test_the_flag_adds_scripted_trials_under_their_own_names_and_with_no_model(export):
    export("json", "--include-scripted")
    assert exported("experiment", "scripted", "experimentDisplay")[1:] == [
        ("arm+reference", "solution", None),
        ("arm+scripted", "scripted-model", None),
    ]


def test_an_agent_that_the_web_app_would_refuse_has_no_display(export):
    store_trial(export.results, agent=AgentIdentity("home-made", provider="openai", model="m"))
    export("json")
    assert exported("experimentDisplay") == [(None,)]


def test_an_older_batchs_third_run_on_another_cli_is_left_out_aloud(export):
    for run in (1, 2, 3):
        store_trial(export.results, run=run, version="2.117.0")
    for run in (1, 2):
        store_trial(export.results, "failed", run=run, night=1)
    printed = export("json")
    assert exported("run", "cliVersion") == [(1, "2.121.0"), (2, "2.121.0")]
    assert (
        f"Left out run 3 of arm on {EVAL}: it is from an older batch, on CLI 2.117" in printed.err
    )


def test_a_resumed_batch_keeps_the_runs_that_it_reused(export):
    store_trial(export.results, fingerprint={"prompt": "same"})
    store_trial(export.results, run=2, night=1, fingerprint={"prompt": "same"})
    store_trial(export.results, run=3, night=2, version=None, fault="npm did not answer")
    export("json")
    assert exported("run") == [(1,), (2,)]


def test_runs_keeps_only_complete_pairs(export):
    for run in (1, 2, 3):
        store_trial(export.results, run=run)
        store_trial(export.results, "unknown" if run == 2 else "passed", run=run, eval="short")
    printed = export("json", "--runs", 2)
    assert exported("eval", "run") == [(EVAL, 1), (EVAL, 2)]
    assert "short: 1 of 2 runs" in printed.err


def test_merge_replaces_whole_pairs_and_keeps_unknown_fields_of_the_others(export):
    foreign = row(experiment="other", experimentalFallback={"outcome": "retry-errored", "x": None})
    FILE.parent.mkdir()
    FILE.write_text(json.dumps([foreign, row(False), row(False, run=2)]))
    store_trial(export.results)
    export("json", "--merge")
    assert exported("experiment", "run", "passed") == [("arm", 1, True), ("other", 1, True)]
    assert json.loads(FILE.read_text())[1] == foreign


def test_merge_leaves_a_file_that_it_cannot_read_as_it_is(export):
    FILE.parent.mkdir()
    FILE.write_text('[{"experiment": "arm", "passed": true}]')
    store_trial(export.results)
    printed = export("json", "--merge", status=2)
    assert f"{FILE}: not an export" in printed.err
    assert "item 1, eval" in printed.err
    assert FILE.read_text() == '[{"experiment": "arm", "passed": true}]'


@pytest.mark.parametrize("name", ["cli-eval-results.json", "cli-eval-results.older-format.json"])
def test_merging_nothing_into_the_originals_export_changes_no_byte(export, originals, name):
    Path(name).write_bytes((originals / name).read_bytes())
    store_trial(export.results, fault="broke")
    export("json", "--merge", "--output", name)
    assert Path(name).read_bytes() == (originals / name).read_bytes()


def test_a_damaged_record_is_reported_and_loses_no_other(export):
    store_trial(export.results)
    cut = store_trial(export.results, run=2) / "record.json"
    cut.write_text(cut.read_text()[:100])
    printed = export("json")
    assert exported("run") == [(1,)]
    assert f"{cut}: the record is damaged" in printed.err


def test_filters_select_and_an_unknown_name_gets_the_nearest(export):
    store_trial(export.results)
    store_trial(export.results, experiment="second")
    export("json", "--experiment", "second", "--suite", "cli,docs")
    assert exported("experiment") == [("second",)]
    assert 'Did you mean "second"?' in export("json", "--experiment", "secnd", status=2).err


def test_no_trials_is_an_error_that_writes_nothing(export):
    assert "no such results folder" in export("json", status=2).err
    export.results.mkdir()
    assert "no trials" in export("json", status=1).err
    assert not FILE.parent.exists()


def test_an_output_that_cannot_be_written_is_named(export):
    store_trial(export.results)
    Path("taken").touch()
    assert "taken" in export("json", "--output", "taken/in/here", status=1).err
