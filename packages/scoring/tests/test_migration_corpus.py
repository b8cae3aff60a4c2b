# ruff: noqa: F811
"""Folders and CLI output captured outside the project, where a checkout has them beside it."""

import json
from pathlib import Path

import pytest

from supabase_evals.scoring.migrations import fold, migration_files, split_statements
from tests.support.postgres import postgres  # noqa: F401

DATA = Path(__file__).parents[4] / "shared" / "data"
FIELDS = {"name", "type", "nullable", "generated"}

pytestmark = pytest.mark.skipif(not DATA.parent.exists(), reason="there is no ../shared")


def folders(name):
    for line in (DATA / "migrations" / f"{name}.jsonl").read_text().splitlines():
        row = json.loads(line)
        entries = {name: text.encode() for name, text in row["files"].items()}
        yield row["id"], entries, row["expected"]


def result(build):
    tables = {
        table.name: [column.model_dump(include=FIELDS) for column in table.columns]
        for table in build.tables
        if table.kind == "table"
    }
    return {"ok": build.ok, "failed_file": build.stopped_at, "tables": tables if build.ok else None}


@pytest.mark.parametrize("corpus", ["scenarios", "real-projects"])
def test_replay_gives_the_expected_result(postgres, corpus):
    for name, entries, expected in folders(corpus):
        assert result(postgres.replay(entries, catalogs=1, whole_files=True)) == expected, name


@pytest.mark.parametrize(("corpus", "share"), [("scenarios", 0.7), ("real-projects", 0.5)])
def test_the_fold_is_never_wrong_and_mostly_decides(corpus, share):
    decided = []
    for name, entries, expected in folders(corpus):
        folded = fold(migration_files(entries))
        assert folded.ok is None or result(folded) == expected, name
        if expected["ok"]:
            decided.append(bool(folded.ok))
    assert sum(decided) >= share * len(decided)


def test_statements_are_split_as_the_cli_recorded_them():
    rows = json.loads((DATA / "cli-outputs" / "3.5.0" / "statements.json").read_text())
    assert [split_statements(row["file"]) for row in rows] == [
        row["after_repair"]["statements"] for row in rows
    ]
