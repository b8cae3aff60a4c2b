"""The first page's tables: one for each suite, of evals by arms."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from supabase_evals.exporter.cells import Cell
from supabase_evals.framework.published import Row
from supabase_evals.scoring.rates import Rate

FILTERS = ("product", "topic", "area", "journey phase")

# From the release that users have to the environments that are hardest on it.
_VARIANTS = ("default", "pinned", "stable", "beta", "next", "nodaemon", "absent")


@dataclass(frozen=True)
class Column:
    arm: str
    family: str
    variant: str
    mark: str | None
    version: str
    """That of most of its cells."""
    rate: Rate
    planned: int


@dataclass(frozen=True)
class Line:
    series: str
    title: str
    tags: Mapping[str, list[str]]
    cells: Mapping[str, Cell]


@dataclass(frozen=True)
class Matrix:
    suite: str
    columns: Sequence[Column]
    lines: Sequence[Line]

    @property
    def families(self) -> list[list[Column]]:
        return [list(group) for _, group in groupby(self.columns, lambda c: (c.family, c.mark))]


def matrices_of(cells: Sequence[Cell]) -> list[Matrix]:
    """`cells` are in order of suite and eval."""
    return [_matrix(suite, list(group)) for suite, group in groupby(cells, lambda c: c.suite)]


def _matrix(suite: str, cells: list[Cell]) -> Matrix:
    by_arm = groupby(sorted(cells, key=lambda cell: cell.arm), lambda cell: cell.arm)
    rank = {variant: at for at, variant in enumerate(_VARIANTS)}
    columns = sorted(
        (_column(arm, list(group)) for arm, group in by_arm),
        key=lambda c: (c.mark or "", "+" in c.family, c.family, rank.get(c.variant, len(rank))),
    )
    lines = [_line(eval, list(group)) for eval, group in groupby(cells, lambda cell: cell.eval)]
    return Matrix(suite, columns, lines)


def _column(arm: str, cells: list[Cell]) -> Column:
    experiment, plus, stand_in = arm.partition("+")
    family, _, variant = experiment.partition("-cli-")
    versions = Counter(cell.now.version for cell in cells if cell.now.version)
    return Column(
        arm=arm,
        family=family + plus + stand_in,
        variant=variant or "default",
        mark=next(filter(None, (cell.mark for cell in cells)), None),
        version=versions.most_common(1)[0][0] if versions else "",
        rate=sum((cell.now.rate for cell in cells), Rate()),
        planned=sum(cell.now.planned for cell in cells),
    )


def _line(eval: str, cells: list[Cell]) -> Line:
    parts = re.fullmatch(r"(.+?-\d{3}-)(.+)", eval)
    found = [_tags(run.row) for cell in cells for run in cell.runs if run.row]
    tags = {
        name: sorted({tag for row in found for tag in row[at] if isinstance(tag, str)})
        for at, name in enumerate(FILTERS)
    }
    series, title = parts.groups() if parts else ("", eval)
    return Line(series, title, tags, {cell.arm: cell for cell in cells})


def _tags(row: Row) -> list[Sequence[object]]:
    # The original's later rows hold the last two under customMetadata.
    custom = (row.model_extra or {}).get("customMetadata")
    holder = row.context.as_json() if row.context else custom if isinstance(custom, dict) else {}
    return [row.product or (), row.topic or (), [holder.get("area")], [holder.get("journeyPhase")]]
