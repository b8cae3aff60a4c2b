"""What changed: the lines that open the site and the summary."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from supabase_evals.exporter.cells import Cell


@dataclass(frozen=True)
class Headline:
    label: str
    tone: str
    text: str
    cell: Cell | None = None


@dataclass(frozen=True)
class News:
    headlines: Sequence[Headline]
    unsettled: Sequence[Headline]
    """Cells that moved since their last night, by no more than chance could explain."""
    quiet: str | None
    """What to say when no pass rate is known to have changed."""


def news_of(cells: Sequence[Cell]) -> News:
    headlines = [
        *(Headline("Worse", "worse", change_of(c), c) for c in cells if c.verdict == "worse"),
        *(Headline("Now green", "better", _green(c), c) for c in cells if c.turned_green),
        *(
            Headline("Better", "better", change_of(c), c)
            for c in cells
            if c.verdict == "better" and not c.turned_green
        ),
    ]
    quiet = "No pass rate changed by more than chance could explain."
    if not any(cell.change and cell.change.before.runs for cell in cells):
        quiet = "There are no earlier nights to compare with."
    return News(
        headlines=[*headlines, *_releases(cells), *_unscored(cells)],
        unsettled=[Headline("Unsettled", "unscored", change_of(c), c) for c in cells if _moved(c)],
        quiet=None if headlines else quiet,
    )


def change_of(cell: Cell) -> str:
    assert cell.change is not None
    change = cell.change
    pooled = " over the arms on this CLI version" * (change.after != cell.now.rate)
    text = f"{change.after}{pooled}, against {change.before} on earlier nights"
    if before := _version_before(cell):
        text += f"; the CLI went from {before} to {cell.now.version}"
    if change.more_runs:
        text += f"; about {change.more_runs} more run{'s' * (change.more_runs > 1)} would settle it"
    return f"{text}; {cell.gap.label}" if cell.gap else text


def _green(cell: Cell) -> str:
    return f"{cell.now.rate} passed, though it is declared known to be red: {cell.known_red}"


def _moved(cell: Cell) -> bool:
    last = next((point for point in reversed(cell.earlier) if point.scored), None)
    compared = cell.change and cell.change.before.runs and cell.now.scored
    if not (last and compared) or cell.verdict or cell.turned_green:
        return False
    return last.rate.value != cell.now.rate.value


def _version_before(cell: Cell) -> str | None:
    """None unless this night's version is a new one."""
    before = next((point.version for point in reversed(cell.earlier) if point.version), None)
    return before if cell.now.version not in ("", before) else None


def _releases(cells: Sequence[Cell]) -> Iterator[Headline]:
    arms: dict[tuple[str, str], set[str]] = defaultdict(set)
    for cell in cells:
        if before := _version_before(cell):
            arms[before, cell.now.version].add(cell.arm)
    for (before, now), names in sorted(arms.items()):
        yield Headline("New CLI", "release", f"{before} → {now} on {', '.join(sorted(names))}")


def _unscored(cells: Sequence[Cell]) -> Iterator[Headline]:
    for cell in cells:
        if reasons := [run.reason or run.status for run in cell.runs if not run.scored]:
            yield Headline("Not scored", "mixed", f"{cell.shortfall} ({reasons[0]})", cell)
