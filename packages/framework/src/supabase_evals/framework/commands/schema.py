"""`supabase-evals schema`"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from supabase_evals.framework.commands.options import AsJson, SandboxName, print_json
from supabase_evals.framework.errors import UsageError

if TYPE_CHECKING:
    from supabase_evals.sandbox import BackendName
    from supabase_evals.scoring.migrations import Build, MigrationFile

_FIELDS = {"name", "type", "nullable", "generated"}


def command(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A migrations folder, or a project that has one.")
    ],
    static: Annotated[
        bool, typer.Option("--static", help="Only read the text. Never start Postgres.")
    ] = False,
    sandbox: SandboxName = None,
    as_json: AsJson = False,
) -> None:
    """Show the tables that a migrations folder builds."""
    from supabase_evals.scoring.migrations import fold

    files = _read(folder)
    build = fold(files) if static else _replay_or_fold(files, sandbox)
    if as_json:
        print_json(_as_json(build))
    if any(file.unreadable for file in files):
        raise UsageError(build.reason)
    if not as_json and build.ok:
        _print_tables(build)
    print(_verdict(build, len(files)), file=sys.stderr if as_json else sys.stdout)


def _read(folder: Path) -> Sequence["MigrationFile"]:
    from supabase_evals.scoring.migrations import read_folder

    try:
        files = read_folder(folder)
        for inner in (folder / "supabase" / "migrations", folder / "migrations"):
            if not files and inner.is_dir():
                folder, files = inner, read_folder(inner)
        names = {file.name for file in files}
        skipped = [path.name for path in sorted(folder.iterdir()) if path.name not in names]
    except OSError as error:
        raise UsageError(f"{error.filename}: {error.strerror}.") from None
    for name in skipped:
        if ".sql" in name.lower():
            print(
                f"Skipped {name!r}, as the CLI does. It takes <digits>_<name>.sql.", file=sys.stderr
            )
    for file in files:
        if "\N{REPLACEMENT CHARACTER}" in file.sql:
            print(f"{file.name} has characters that are lost. Save it as UTF-8.", file=sys.stderr)
    return files


def _replay_or_fold(files: Sequence["MigrationFile"], name: "BackendName | None") -> "Build":
    from supabase_evals.sandbox import SandboxError, SandboxSpec, pick_backend
    from supabase_evals.scoring.migrations import fold, replay

    spec, backend = SandboxSpec(), pick_backend(name)
    try:
        if not (obstacle := backend.obstacle(spec)):
            backend.prepare(spec)
            build = replay(files, lambda: backend.start(spec), catalogs=1, whole_files=True)
            if build.ok is not None or build.decided_by == "static":
                return build
            obstacle = build.reason
    except SandboxError as error:
        obstacle = str(error)
    print(f"Postgres could not decide: {obstacle}", file=sys.stderr)
    return fold(files)


def _as_json(build: "Build") -> dict[str, object]:
    tables = {
        table.name: [column.model_dump(include=_FIELDS) for column in table.columns]
        for table in build.tables
        if table.kind == "table"
    }
    return {
        "ok": build.ok,
        "failed_file": build.stopped_at if build.ok is False else None,
        "tables": tables if build.ok else None,
        "decided_by": build.decided_by,
    }


def _print_tables(build: "Build") -> None:
    for table in build.tables:
        if table.kind == "table":
            print(table.name)
            width = max((len(column.name) for column in table.columns), default=0)
            for column in table.columns:
                marks = " not null" * (not column.nullable) + " generated" * column.generated
                print(f"  {column.name:<{width}}  {column.type}{marks}")
            print()


def _verdict(build: "Build", count: int) -> str:
    if build.ok is None:
        return f"Cannot tell: {build.reason}"
    if "SQLSTATE 25001" in build.reason:
        return f"{build.reason}. Only newer releases of the CLI run such a statement on its own."
    files = f"{count} migration{'s' * (count != 1)}"
    if build.decided_by == "postgres":
        return build.reason or f"Postgres applied {files}."
    if build.ok:
        return f"Read {files} statically. Only Postgres can prove that they apply."
    return f"{build.reason} (read statically)"
