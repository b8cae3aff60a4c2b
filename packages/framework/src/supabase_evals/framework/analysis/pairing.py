"""Pairs the cells of two sides by eval, and tests each pair."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from supabase_evals.framework.analysis.changes import Tally, total
from supabase_evals.framework.errors import UsageError
from supabase_evals.scoring.rates import Change, Rate, compare_rates

_Key = tuple[str, str, str]


@dataclass(frozen=True)
class Side:
    """One side's trials of one cell."""

    arm: str
    eval: str
    source: str
    rate: Rate
    planned: int
    cli_versions: tuple[str, ...]


@dataclass(frozen=True)
class Pair:
    a: Side
    b: Side
    change: Change


@dataclass(frozen=True)
class Comparison:
    pairs: tuple[Pair, ...]
    only_in_a: tuple[Side, ...]
    only_in_b: tuple[Side, ...]


def compare(a: Sequence[Tally], b: Sequence[Tally], *, mix_sources: bool = False) -> Comparison:
    """Two single arms pair by eval, and anything else by arm and eval.

    A model's trials pair only with a model's, and so for each other source, unless `mix_sources`.
    """
    by_arm = any(len({tally.arm for tally in side}) > 1 for side in (a, b))
    left, right = _cells(a, by_arm, mix_sources), _cells(b, by_arm, mix_sources)
    shared = sorted(left.keys() & right.keys())
    if not shared:
        raise UsageError(_why_nothing_pairs(a, b, by_arm))
    changes = compare_rates({key: (left[key].rate, right[key].rate) for key in shared})
    return Comparison(
        tuple(Pair(left[key], right[key], changes[key]) for key in shared),
        tuple(left[key] for key in sorted(left.keys() - right.keys())),
        tuple(right[key] for key in sorted(right.keys() - left.keys())),
    )


def _cells(tallies: Sequence[Tally], by_arm: bool, mix_sources: bool) -> dict[_Key, Side]:
    groups = defaultdict(list)
    for tally in tallies:
        key = tally.eval, tally.arm if by_arm else "", "" if mix_sources else tally.source
        groups[key].append(tally)
    return {
        key: Side(
            arm=group[0].arm,
            eval=group[0].eval,
            source=_sources(group),
            rate=total(group),
            planned=sum(tally.rate.runs + tally.errors for tally in group),
            cli_versions=tuple(dict.fromkeys(t.cli_version for t in group if t.cli_version)),
        )
        for key, group in groups.items()
    }


def _sources(tallies: Sequence[Tally]) -> str:
    return " and ".join(sorted({tally.source for tally in tallies}))


def _why_nothing_pairs(a: Sequence[Tally], b: Sequence[Tally], by_arm: bool) -> str:
    if not (a and b):
        return f"{'B' if a else 'A'} holds no trials."
    if _cells(a, by_arm, True).keys() & _cells(b, by_arm, True).keys():
        return (
            f"A holds {_sources(a)} trials and B holds {_sources(b)} trials, and in no cell are "
            "they of one kind. Pass --mix-sources to compare them all the same."
        )
    return f"A and B have no {'arm and eval' if by_arm else 'eval'} in common."
