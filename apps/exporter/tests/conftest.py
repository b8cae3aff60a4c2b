from pathlib import Path

import pytest

from tests.support.exporting import Exporter


@pytest.fixture
def export(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return Exporter(capsys)


@pytest.fixture
def originals():
    """Real exports of supabase/evals, which are kept outside the project."""
    shared = Path(__file__).parents[4] / "shared"
    if not shared.exists():
        pytest.skip("no ../shared folder")
    return shared / "data" / "exports"
