"""Flags that several subcommands share."""

import json
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

_FILTER = "Filters (repeat, or separate with commas)"

Suites = Annotated[
    list[str] | None,
    Option("--suite", metavar="NAME", help="Only evals of this suite.", rich_help_panel=_FILTER),
]
ExperimentSuites = Annotated[
    list[str] | None,
    Option(
        "--experiment-suite",
        metavar="NAME",
        help="Only experiments of this suite.",
        rich_help_panel=_FILTER,
    ),
]
Experiments = Annotated[
    list[str] | None,
    Option("--experiment", metavar="NAME", help="Only this experiment.", rich_help_panel=_FILTER),
]
Evals = Annotated[
    list[str] | None,
    Option("--eval", metavar="ID", help="Only this eval.", rich_help_panel=_FILTER),
]
Root = Annotated[
    Path | None,
    Option(
        "--root",
        metavar="DIR",
        help="The folder that holds evals/ and experiments/. Default: the working folder, or the "
        "built-in cli suite if that has no evals/.",
    ),
]
Results = Annotated[Path, Option("--results", metavar="DIR", help="Where trials are stored.")]
AsJson = Annotated[
    bool, Option("--json", help="Print one JSON value on stdout, and all else on stderr.")
]
SandboxName = Annotated[
    Literal["embedded", "docker"] | None,
    Option(
        "--sandbox",
        case_sensitive=False,
        help="The backend. Default: docker when an engine answers, else embedded.",
    ),
]

DEFAULT_RESULTS = Path("results")


def split_names(values: list[str] | None) -> tuple[str, ...]:
    names = (name.strip() for value in values or () for name in value.split(","))
    return tuple(dict.fromkeys(name for name in names if name))


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))
