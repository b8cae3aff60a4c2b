import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from supabase_evals.framework.commands import options

if TYPE_CHECKING:
    from supabase_evals.framework.rescoring import Rescored


def command(
    suite: options.Suites = None,
    experiment_suite: options.ExperimentSuites = None,
    experiment: options.Experiments = None,
    eval: options.Evals = None,
    dry: Annotated[
        bool, Option("--dry", help="List the changes, but store nothing and ask no judge.")
    ] = False,
    no_judge: Annotated[
        bool, Option("--no-judge", help="Ask no judge. A check whose input changed is skipped.")
    ] = False,
    root: options.Root = None,
    results: options.Results = options.DEFAULT_RESULTS,
    as_json: options.AsJson = False,
) -> None:
    """Run today's scorers over stored evidence, and list the verdicts that changed."""
    from supabase_evals.framework.errors import UsageError
    from supabase_evals.framework.keys import load_env_file
    from supabase_evals.framework.rescoring import rescore_all
    from supabase_evals.framework.roots import Root

    if not results.is_dir():
        raise UsageError(f"{results}: no such folder. Name the stored trials with --results.")
    load_env_file()
    selection = options.selection(suite, experiment_suite, experiment, eval)
    troubles: list[str] = []
    changed, count = [], 0
    for each in rescore_all(
        results,
        Root.find(root),
        selection,
        troubles.append,
        judge=not (dry or no_judge),
        store=not dry,
    ):
        count += 1
        if each.changes:
            changed.append(each)
    out = sys.stderr if as_json else sys.stdout
    for trouble in troubles:
        print(trouble, file=sys.stderr)
    for each in changed:
        print("\n".join(_lines(each)), file=out)
    print(f"Trials scored again: {count}. With changed verdicts: {len(changed)}.", file=out)
    if as_json:
        options.print_json([asdict(each) for each in changed])
    raise Exit(int(bool(troubles) or not count))


def _lines(each: "Rescored") -> list[str]:
    from supabase_evals.framework.progress import one_line

    lines = [f"{each.eval} on {each.arm} (run {each.run}): {each.before} -> {each.after}"]
    for check in each.changes:
        move = f"{check.before or 'not there'} -> {check.after or 'gone'}"
        lines.append(one_line(f"  {move}: {check.name}: {check.notes}").removesuffix(": "))
    return [*lines, f"  {each.path}"]
