"""Whose gap is a red cell? The reference solution, played in the same environment, tells."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from supabase_evals.framework.records import TrialRecord
from supabase_evals.scoring.rates import Rate

Owner = Literal["agent", "cli-or-eval", "unclear"]

_LABELS: dict[Owner, str] = {
    "agent": "the reference passes here, so the agent did not find the way",
    "cli-or-eval": "the reference fails here too, so suspect the CLI or the eval",
    "unclear": "the reference passes here only at times, so suspect a flaky CLI or eval",
}


@dataclass(frozen=True)
class Gap:
    owner: Owner
    controls: Rate

    @property
    def label(self) -> str:
        return _LABELS[self.owner]


def whose_gap(cell: Iterable[TrialRecord], records: Iterable[TrialRecord]) -> Gap | None:
    """The label for one cell's trials, from the controls among `records`.

    None if no trial failed, or no control of a failed trial's batch was scored.
    """
    red = {_place(trial) for trial in cell if trial.outcome == "failed" and not _is_control(trial)}
    if not red:
        return None
    outcomes = [trial.outcome for trial in records if _is_control(trial) and _place(trial) in red]
    passes, failures = outcomes.count("passed"), outcomes.count("failed")
    if not passes + failures:
        return None
    owner: Owner = "unclear" if passes and failures else "agent" if passes else "cli-or-eval"
    return Gap(owner, Rate(passes, passes + failures))


def _is_control(trial: TrialRecord) -> bool:
    return trial.stand_in == "control"


def _place(trial: TrialRecord) -> tuple[str, str, str]:
    return trial.experiment, trial.eval.id, trial.batch
