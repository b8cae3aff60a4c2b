"""Everything that the site and the summary show, gathered from results, exports and histories."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import zip_longest
from pathlib import Path

from supabase_evals.exporter.cells import Cell, Point
from supabase_evals.exporter.runs import CellKey, Run, by_cell, runs_of
from supabase_evals.framework.analysis import what_changed
from supabase_evals.framework.published import read_history, without_repeats

LINKED_NIGHTS = 7
"""How many of a cell's earlier nights keep their trials' pages."""
SHOWN_FOR = timedelta(days=8)
"""How long a cell stays on the board after its last run. A weekly arm outlasts it."""


@dataclass(frozen=True)
class Board:
    cells: Sequence[Cell]
    notices: Sequence[str] = ()

    @property
    def ts(self) -> datetime | None:
        return max((cell.now.ts for cell in self.cells if cell.now.ts), default=None)

    @property
    def runs(self) -> list[Run]:
        return [run for cell in self.cells for run in cell.runs]


def gather(
    runs: Sequence[Run],
    histories: Sequence[Path],
    report: Callable[[str], None],
    *,
    carry_over: bool,
    pool_arms: bool = False,
) -> list[Cell]:
    """With `carry_over`, cells that `runs` lack are filled in from their last night."""
    past = _read_points(histories, report)
    cells = [_cell(latest, past.pop(key, [])) for key, latest in by_cell(runs).items()]
    if carry_over and past:
        carried = [Cell(points[-1], points[:-1]) for points in past.values()]
        newest = max(cell.now.ts for cell in cells + carried if cell.now.ts)
        cells += [cell for cell in carried if cell.now.ts and newest - cell.now.ts < SHOWN_FOR]
    # Each cell is tested against its own past, so the nights of two cells need not line up.
    nights = zip_longest(*(map(cell.tally, cell.earlier) for cell in cells))
    changes = what_changed(
        (filter(None, night) for night in nights),
        (cell.tally(cell.now) for cell in cells),
        pool_arms=pool_arms,
    )
    cells.sort(key=lambda cell: (cell.suite, cell.eval, cell.arm))
    return [replace(cell, change=changes[cell.arm, cell.eval]) for cell in cells]


def _read_points(
    histories: Sequence[Path], report: Callable[[str], None]
) -> dict[CellKey, list[Point]]:
    past: dict[CellKey, list[Point]] = defaultdict(list)
    for file in dict.fromkeys(file.resolve() for file in histories):
        for night in without_repeats(read_history(file, lambda damage: report(str(damage)))):
            for key, runs in by_cell(runs_of(night)).items():
                _add(past[key], Point.of(night.ts, runs))
    return past


def _add(points: list[Point], point: Point) -> None:
    """Only the last point keeps its rows, and only the last few keep their runs."""
    at = bisect_right(points, _time(point), key=_time)
    points.insert(at, point)
    for index in {at, len(points) - 2, len(points) - 2 - LINKED_NIGHTS}:
        if (age := len(points) - 1 - index) > 0 and index >= 0:
            runs = points[index].runs if age <= LINKED_NIGHTS else ()
            points[index] = replace(points[index], runs=tuple(replace(r, row=None) for r in runs))


def _time(point: Point) -> float:
    return point.ts.timestamp() if point.ts else 0


def _cell(runs: list[Run], points: list[Point]) -> Cell:
    ts = max((run.trial.record.started_at for run in runs if run.trial), default=None)
    if points and _is_published(runs, points[-1]):
        # Or these runs would be part of their own baseline.
        *points, published = points
        ts = ts or published.ts
        if not any(run.trial for run in runs) and len(published.runs) >= len(runs):
            # The history also knows the runs that errored, which an export leaves out.
            runs = list(published.runs)
    return Cell(Point.of(ts, runs), points)


def _is_published(runs: list[Run], last: Point) -> bool:
    if paths := {run.source_path for run in runs if run.trial}:
        return any(run.source_path in paths for run in last.runs)
    if rows := [run.row.model_dump(exclude={"context"}) for run in runs if run.row]:
        scored = [run.row.model_dump(exclude={"context"}) for run in last.runs if run.row]
        return bool(scored) and all(row in rows for row in scored)
    return tuple(runs) == last.runs
