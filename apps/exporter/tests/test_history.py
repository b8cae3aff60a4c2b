import json
from pathlib import Path

import pytest

from supabase_evals.exporter.history import archive_if_large
from supabase_evals.framework.published import read_history
from tests.support.stored_trials import history_line, row, store_trial

FILE = Path("exports/cli-results.jsonl")


def lines():
    return [json.loads(line) for line in FILE.read_text().splitlines()]


def test_a_line_is_compact_and_starts_as_the_originals_do(export):
    store_trial(export.results)
    export("history", "--sha", "abc", "--ts", "2026-03-01T08:15:00.5+02:00")
    assert FILE.read_text().startswith('{"ts":"2026-03-01T06:15:00Z","sha":"abc","results":[{"exp')


def test_the_same_results_are_appended_once_from_trials_or_their_export(export):
    store_trial(export.results)
    export("json")
    export("history")
    export("history")
    export("history", "--export", "exports/cli-eval-results.json")
    assert len(lines()) == 1
    store_trial(export.results, night=1)
    export("history")
    assert len(lines()) == 2


def test_errors_are_kept_beside_the_rows_and_scripted_trials_need_the_flag(export):
    store_trial(export.results, fault="the sandbox died")
    store_trial(export.results, night=1, source="scripted-model")
    export("history")
    export("history")
    export("history", "--include-scripted")
    errors_only, with_scripted = lines()
    assert errors_only["results"] == []
    assert [trial["reason"] for trial in errors_only["unscored"]] == ["the sandbox died"]
    assert [(row["experiment"], row["scripted"]) for row in with_scripted["results"]] == [
        ("arm+scripted", "scripted-model")
    ]


@pytest.mark.parametrize(("last_line", "nights"), [(slice(80), 2), (slice(-1), 3)])
def test_appending_after_a_cut_last_line_loses_nothing(export, last_line, nights):
    before = history_line(0, [row()]) + history_line(1, [row(False)])[last_line]
    FILE.parent.mkdir()
    FILE.write_text(before)
    store_trial(export.results)
    printed = export("history")
    assert FILE.read_text().startswith(before + "\n")
    assert len(list(read_history(FILE, lambda _: None))) == nights
    assert (f"{FILE}:2: this line is cut" in printed.err) == (nights == 2)


def test_archived_lines_are_still_read_and_still_not_repeated(export):
    for night in range(2):
        store_trial(export.results, night=night)
        export("history", "--sha", night)
        archive_if_large(FILE, limit_bytes=10)
    export("history")
    assert FILE.read_text() == ""
    assert [night.sha for night in read_history(FILE)] == ["0", "1"]


def test_the_originals_exports_are_appended_to_its_history(export, originals):
    Path("h.jsonl").write_bytes((originals / "regression-results.jsonl").read_bytes())
    for file in [*originals.glob("*.json")] * 2:
        export("history", "--export", file, "--output", "h.jsonl")
    assert sorted(len(night.results) for night in read_history("h.jsonl")) == [1, 2, 3, 6, 7]
