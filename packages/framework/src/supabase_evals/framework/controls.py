"""What a run's control trials say about its red cells."""

from collections.abc import Sequence

from supabase_evals.framework.analysis import whose_gap
from supabase_evals.framework.jobs import CONTROL
from supabase_evals.framework.results import Result
from supabase_evals.framework.store import load_trial


def explain_red_cells(results: Sequence[Result]) -> dict[tuple[str, str], str]:
    """A label for each red cell that has a control, by eval and arm."""
    controls = {(r.eval, r.experiment): r.path for r in results if r.stand_in == CONTROL}
    labels = {}
    for result in results:
        control = controls.get((result.eval, result.experiment))
        if control and result.path and result.outcome == "failed" and result.stand_in != CONTROL:
            trial, reference = load_trial(result.path).record, load_trial(control).record
            # --skip-existing may have taken either from an earlier batch, in the same environment.
            reference = reference.model_copy(update={"batch": trial.batch})
            if gap := whose_gap([trial], [reference]):
                labels[result.eval, result.arm] = gap.label
    return labels
