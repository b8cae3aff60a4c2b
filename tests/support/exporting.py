"""`supabase-evals-export`, called in this process, in a test's own folder."""

from dataclasses import dataclass
from pathlib import Path

import pytest

from supabase_evals.exporter.commands import main


@dataclass(frozen=True)
class Exporter:
    capsys: pytest.CaptureFixture
    results = Path("results")

    def __call__(self, *args, status=0):
        """Returns what it printed, as `.out` and `.err`."""
        with pytest.raises(SystemExit) as ended:
            main([*map(str, args)])
        printed = self.capsys.readouterr()
        assert ended.value.code == status, printed
        return printed
