import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from supabase_evals.framework.errors import RecordError, UsageError
from supabase_evals.framework.published import read_export, read_history, without_repeats
from tests.support.stored_trials import history_line, row

LINES = [history_line(night, [row(prompt='{"ts": "é"}')]) for night in range(3)]


def days(file, on_damage=None):
    return [night.ts.day for night in read_history(file, on_damage)]


def test_files_saved_on_windows_read_the_same(tmp_path):
    (tmp_path / "h.jsonl").write_text("\n".join(LINES), "utf-8-sig", newline="\r\n")
    (tmp_path / "e.json").write_text(json.dumps([row()], indent=2), "utf-8-sig", newline="\r\n")
    assert days(tmp_path / "h.jsonl") == [1, 2, 3]
    assert [found.as_json() for found in read_export(tmp_path / "e.json")] == [row()]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, len(LINES[1]) - 2), st.sampled_from(["\n", ""]))
def test_a_line_cut_anywhere_is_reported_and_loses_no_other(tmp_path_factory, cut, ending):
    file = tmp_path_factory.mktemp("history") / "h.jsonl"
    file.write_text(LINES[0] + LINES[1][:cut] + ending + LINES[2])
    damage = []
    assert days(file, damage.append) == [1, 3]
    assert [str(error).split(": ")[0] for error in damage] == [f"{file}:2"]


def test_damage_is_raised_when_nobody_takes_it(tmp_path):
    (tmp_path / "h.jsonl").write_text("[" * 100_000)
    with pytest.raises(RecordError, match=r"h\.jsonl:1"):
        days(tmp_path / "h.jsonl")


@pytest.mark.parametrize("read", [read_export, days])
def test_a_missing_file_is_named(tmp_path, read):
    with pytest.raises(UsageError, match="absent: cannot read"):
        read(tmp_path / "absent")


def test_a_row_that_a_merge_carried_over_counts_once(tmp_path):
    carried = row(agentRunDurationMs=1000)
    nights = [[carried, row(eval="rerun", agentRunDurationMs=ms)] for ms in (1, 2)]
    (tmp_path / "h.jsonl").write_text("".join(map(history_line, range(2), nights)))
    _, second = without_repeats(read_history(tmp_path / "h.jsonl"))
    assert [found.eval for found in second.results] == ["rerun"]
