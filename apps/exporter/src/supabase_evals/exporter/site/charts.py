"""The geometry of a cell's trend, in hundredths of the chart's width and height."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from supabase_evals.exporter.cells import Cell, Point

SPARK_NIGHTS = 12
_MAX_DOTS = 60
# The room that a version's label takes on a wide screen, and on a phone.
_LABEL_GAP = 15
_PHONE_LABEL_GAP = 48


@dataclass(frozen=True)
class Mark:
    x: float
    y: float
    point: Point


@dataclass(frozen=True)
class Release:
    x: float
    point: Point
    label: str | None
    """One of "major", "minor" (left out on a phone) or None (no room)."""


@dataclass(frozen=True)
class Trend:
    line: str
    band: str
    dots: Sequence[Mark]
    releases: Sequence[Release]


def trend_of(points: Sequence[Point]) -> Trend:
    marks = [
        Mark(round(100 * at / max(len(points) - 1, 1), 2), _y(point.rate.value or 0), point)
        for at, point in enumerate(points)
    ]
    scored = [mark for mark in marks if mark.point.scored]
    bounds = [(mark.x, mark.point.rate.interval) for mark in scored]
    outline = [(x, _y(high)) for x, (_, high) in bounds]
    outline += [(x, _y(low)) for x, (low, _) in reversed(bounds)]
    return Trend(
        line=_path([(mark.x, mark.y) for mark in scored]),
        band=_path(outline),
        dots=[m for m in marks if len(marks) <= _MAX_DOTS or not m.point.scored or m is marks[-1]],
        releases=list(_releases(marks)),
    )


def spark(cell: Cell) -> str:
    """One bar for each of the last nights, in a box of 36 by 13. An unscored night is a gap."""
    return "".join(
        f"M{35 - 3 * age} 13v-{2 + 11 * point.passes // point.scored}"
        for age, point in enumerate(reversed(cell.points[-SPARK_NIGHTS:]))
        if point.scored
    )


def _releases(marks: Sequence[Mark]) -> Iterator[Release]:
    known = [mark for mark in marks if mark.point.version]
    new = [b for a, b in pairwise(known) if a.point.version != b.point.version]
    # From the newest back, since that is the one that must have a label.
    last_label = last_major = float("inf")
    for mark in reversed(new):
        label = None
        if last_label - mark.x >= _LABEL_GAP:
            label, last_label = "minor", mark.x
            if last_major - mark.x >= _PHONE_LABEL_GAP:
                label, last_major = "major", mark.x
        yield Release(mark.x, mark.point, label)


def _y(rate: float) -> float:
    return round(100 - 100 * rate)


def _path(corners: Sequence[tuple[float, float]]) -> str:
    return "M" + "L".join(f"{x:g} {y:g}" for x, y in corners) if corners else ""
