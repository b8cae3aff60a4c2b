"""`supabase-evals compare`."""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from supabase_evals.framework.analysis.changes import BASELINE_NIGHTS
from supabase_evals.framework.analysis.pairing import Comparison, Pair, Side, compare
from supabase_evals.framework.analysis.sides import Sources
from supabase_evals.framework.commands.options import DEFAULT_RESULTS, AsJson, print_json
from supabase_evals.framework.errors import EvalsError
from supabase_evals.scoring.rates import Change, Direction

_KINDS = "an arm, a batch, a results folder, an export file or a history date (YYYY-MM-DD, UTC)."
_ORDER: tuple[Direction, ...] = ("worse", "better", "too-few-runs")


def command(
    a: Annotated[str, Argument(metavar="A", help=f"The baseline: {_KINDS}")],
    b: Annotated[str, Argument(metavar="B", help="What is judged against it, of any such kind.")],
    results: Annotated[
        Path,
        Option(metavar="PATH", help="The results folder or export that holds the named arms."),
    ] = DEFAULT_RESULTS,
    history: Annotated[
        Path, Option(metavar="FILE", help="The history that holds the named dates.")
    ] = Path("exports/cli-results.jsonl"),
    nights: Annotated[
        int, Option(min=1, help="When A is a date, pool this many nights that end on it.")
    ] = BASELINE_NIGHTS,
    k: Annotated[int, Option("--k", min=1, help="The k of pass^k.")] = 3,
    mix_sources: Annotated[
        bool, Option("--mix-sources", help="Let scripted trials be compared with a model's.")
    ] = False,
    fail_on_regression: Annotated[
        bool,
        Option("--fail-on-regression", help="Exit 1 if a cell is worse, or none could be tested."),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Say for each eval whether B is worse or better than A, or has too few runs to tell."""
    sources = Sources(results, history, lambda error: print(error, file=sys.stderr))
    comparison = compare(*sources.read_pair(a, b, nights), mix_sources=mix_sources)
    if as_json:
        print_json(_as_json(comparison, k))
    else:
        print(f"A: {a}\nB: {b}\n\n{_as_text(comparison, k)}")
    if fail_on_regression:
        if not any(pair.a.rate.runs and pair.b.rate.runs for pair in comparison.pairs):
            raise EvalsError("No cell was scored on both sides, so a regression could not show.")
        if any(pair.change.verdict == "worse" for pair in comparison.pairs):
            raise Exit(1)


def _as_json(comparison: Comparison, k: int) -> dict[str, object]:
    def side(cell: Side) -> dict[str, object]:
        return {
            "arm": cell.arm,
            "eval": cell.eval,
            "source": cell.source,
            "cli_versions": cell.cli_versions,
            "passed": cell.rate.passes,
            "scored": cell.rate.runs,
            "planned": cell.planned,
            "interval": cell.rate.interval,
            "pass_hat_k": cell.rate.pass_hat(k),
        }

    return {
        "k": k,
        "cells": [
            {
                "eval": pair.a.eval,
                "verdict": pair.change.verdict,
                "p_value": pair.change.p_value,
                "more_runs": pair.change.more_runs,
                "a": side(pair.a),
                "b": side(pair.b),
            }
            for pair in comparison.pairs
        ],
        "only_in_a": [side(cell) for cell in comparison.only_in_a],
        "only_in_b": [side(cell) for cell in comparison.only_in_b],
    }


def _as_text(comparison: Comparison, k: int) -> str:
    pairs = sorted(comparison.pairs, key=lambda pair: _ORDER.index(pair.change.verdict))
    blocks = [_block(pair, k) for pair in pairs]
    for name, cells in (("A", comparison.only_in_a), ("B", comparison.only_in_b)):
        if cells:
            listed = (f"  {cell.eval} on {cell.arm}{_marked(cell)}" for cell in cells)
            blocks.append("\n".join([f"Only in {name}, so not compared:", *listed]))
    counts = Counter(pair.change.verdict for pair in pairs)
    worse, better, unsettled = (counts[verdict] for verdict in _ORDER)
    summary = f"{worse} worse, {better} better, {unsettled} with too few runs to tell."
    return "\n\n".join([*blocks, summary])


def _block(pair: Pair, k: int) -> str:
    arm = f" on {pair.a.arm}" if pair.a.arm == pair.b.arm else ""
    heading = f"{pair.a.eval}{arm}: {_verdict(pair.change)}"
    return f"{heading}\n  A  {_line(pair.a, k)}\n  B  {_line(pair.b, k)}"


def _verdict(change: Change) -> str:
    if change.verdict != "too-few-runs":
        return f"{change.verdict} (adjusted p = {change.p_value:.2g})"
    if not (change.before.runs and change.after.runs):
        why = "one side has no scored run"
    elif change.more_runs:
        why = f"about {change.more_runs} more at these rates would settle it"
    else:
        same = change.before.value == change.after.value
        why = "the rates are the same" if same else "the rates are too close to settle"
    return f"too few runs to tell ({why})"


def _line(cell: Side, k: int) -> str:
    low, high = cell.rate.interval
    pass_hat, versions = cell.rate.pass_hat(k), cell.cli_versions
    parts = [
        f"{cell.rate} passed ({low:.0%} to {high:.0%})",
        f"{cell.rate.runs} of {cell.planned} scored",
        f"pass^{k} {'n/a' if pass_hat is None else format(pass_hat, '.0%')}",
    ]
    if versions:
        parts.append(
            f"CLI {versions[0]}" if len(versions) == 1 else f"{len(versions)} CLI versions"
        )
    return ", ".join(parts) + _marked(cell)


def _marked(cell: Side) -> str:
    return "" if cell.source == "model" else f" [{cell.source}]"
