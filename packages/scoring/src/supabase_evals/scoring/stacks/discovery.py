"""Asking the real CLI for every stack and its endpoints, in as few calls as will do."""

import posixpath
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from importlib import import_module

from supabase_evals.scoring.evidence import CliCall, Runtime
from supabase_evals.scoring.files import folder_in
from supabase_evals.scoring.scripts import NoAnswerError, run_script
from supabase_evals.scoring.shell import Shell
from supabase_evals.scoring.stacks.answers import Endpoints, Listed, NotRunning
from supabase_evals.scoring.stacks.cli import Cli
from supabase_evals.scoring.stacks.model import Stack, Stacks
from supabase_evals.scoring.stacks.survey import Home, survey

MAX_HOMES = 16
MAX_STACKS = 32
_SIDE_BY_SIDE = 4

_BRANCH = r"""printf '%s\0' "$(git -C "$1" symbolic-ref -q --short HEAD 2>/dev/null)" """
_PORT_IS_OPEN = r"""(: <"/dev/tcp/127.0.0.1/$1") 2>/dev/null && printf 'open\0'; true"""


def find_stacks(
    shell: Shell, runtime: Runtime, cli_calls: Sequence[CliCall], projects: Sequence[str]
) -> Stacks:
    """`projects` are the folders to try on the legacy backend, which cannot list its stacks."""
    if shell.cli_path is None:
        return Stacks(doubts=("the sandbox has no Supabase CLI to ask",))
    try:
        cli = Cli(shell, shell.cli_path, runtime.cli_version, survey(shell, cli_calls))
        with ThreadPoolExecutor(_SIDE_BY_SIDE) as pool:
            managed = _find_managed(cli, pool)
            running = {stack.folder for stack in managed.found if stack.state == "running"}
            legacy = _find_legacy(cli, pool, runtime, [p for p in projects if p not in running])
        found = _mark_superseded(shell, managed.found) + legacy.found
    except NoAnswerError as error:
        return Stacks(doubts=(str(error),))
    return Stacks(found=found, doubts=managed.doubts + legacy.doubts)


def _find_managed(cli: Cli, pool: ThreadPoolExecutor) -> Stacks:
    homes = {home.state_dir: home for home in cli.seen.homes[:MAX_HOMES]}
    doubts = [f"there are over {MAX_HOMES} homes"] if len(cli.seen.homes) > MAX_HOMES else []
    listings = [(home, pool.submit(cli.managed_stacks, home)) for home in homes.values()]
    # Asking early about the stacks that seem to run saves waiting for a second round of calls.
    statuses = {
        (state_dir, stack_id): pool.submit(cli.managed_status, homes[state_dir], stack_id)
        for state_dir, stack_id in cli.seen.hosted[:MAX_STACKS]
        if state_dir in homes
    }
    if statuses:
        import_module("supabase_evals.scoring.stacks.database")  # slow, so done while waiting

    listed: list[tuple[Home, Listed]] = []
    for home, listing in listings:
        try:
            listed += [(home, entry) for entry in listing.result()]
        except NoAnswerError as error:
            doubts.append(str(error))
    if len(listed) > MAX_STACKS:
        doubts.append(f"there are over {MAX_STACKS} stacks")
        listed = sorted(listed, key=lambda item: item[1].stopped)[:MAX_STACKS]
    for home, entry in listed:
        if not entry.stopped and (home.state_dir, entry.id) not in statuses:
            statuses[home.state_dir, entry.id] = pool.submit(cli.managed_status, home, entry.id)
    found = (_managed(cli, home, e, statuses.get((home.state_dir, e.id))) for home, e in listed)
    return Stacks(found=tuple(found), doubts=tuple(doubts))


def _managed(
    cli: Cli, home: Home, entry: Listed, status: Future[Endpoints | NotRunning] | None
) -> Stack:
    stack = Stack(
        folder=folder_in(cli.shell.workspace, entry.project_root),
        name=entry.name,
        state="stopped",
        note="the CLI lists it as stopped",
        backend="managed",
        runtime=entry.runtime,
        id=entry.id,
        branch=entry.branch,
        relocated_home=None if home == cli.seen.homes[0] else home.state_dir,
    )
    if status is None:
        return stack
    try:
        answer = status.result()
    except NoAnswerError as error:
        return _now(stack, "unknown", str(error))
    if isinstance(answer, NotRunning):
        return _now(stack, "stopped", answer.said)
    return _read(cli.shell, stack.model_copy(update=vars(answer)))


def _find_legacy(
    cli: Cli, pool: ThreadPoolExecutor, runtime: Runtime, projects: Sequence[str]
) -> Stacks:
    if cli.seen.engine_error is not None and runtime.docker == "available":
        return Stacks(doubts=(f"the Docker engine does not answer: {cli.seen.engine_error}",))
    if not cli.seen.containers:
        return Stacks()
    stacks = pool.map(lambda folder: _legacy(cli, folder), projects[:MAX_STACKS])
    doubts = (f"there are over {MAX_STACKS} projects",) if len(projects) > MAX_STACKS else ()
    return Stacks(found=tuple(filter(None, stacks)), doubts=doubts)


def _legacy(cli: Cli, folder: str) -> Stack | None:
    stack = Stack(folder=folder, state="stopped", backend="legacy", runtime="docker")
    workdir = posixpath.normpath(posixpath.join(cli.shell.workspace, folder))
    try:
        answer = cli.legacy_status(workdir)
    except NoAnswerError as error:
        return _now(stack, "unknown", str(error))
    if isinstance(answer, NotRunning):
        if answer.cause == "absent":
            return None
        # The engine answered us a moment ago.
        return _now(stack, "unknown" if answer.cause == "no-engine" else "stopped", answer.said)
    stack = stack.model_copy(update=vars(answer))
    # This backend prints the port in the config as it is now, whoever listens there.
    if (container := cli.seen.containers.get(stack.db_port or 0)) is None:
        note = f"its config names port {stack.db_port}, which no database container publishes"
        return _now(stack, "stopped", note)
    return _read(cli.shell, stack.model_copy(update={"id": container}))


def _read(shell: Shell, stack: Stack) -> Stack:
    import psycopg

    from supabase_evals.scoring.stacks.database import connect, first_line, read_database

    try:
        with connect(shell, stack.db_url or "") as connection:
            database = read_database(connection)
    except psycopg.Error as error:
        # Only the server's own refusal or a closed port is a "no". The fault may be our relay's.
        said = first_line(error)
        refusal = said.partition("FATAL:")[2].strip()
        if refusal and error.sqlstate is None:
            return _now(
                stack, "stopped", f"its database refuses: {said.split('FATAL:')[1].strip()}"
            )
        if not run_script(shell, _PORT_IS_OPEN, [str(stack.db_port)], 1):
            return _now(stack, "stopped", f"nothing listens on its port {stack.db_port}")
        return _now(stack, "unknown", f"its database could not be read: {said}")
    return _now(stack, "running", "").model_copy(update={"database": database})


def _mark_superseded(shell: Shell, stacks: Sequence[Stack]) -> tuple[Stack, ...]:
    def superseded(stack: Stack) -> bool:
        rivals = {s.branch for s in stacks if (s.folder, s.name) == (stack.folder, stack.name)}
        if len(rivals) == 1:
            return False
        [(branch,)] = run_script(shell, _BRANCH, [posixpath.join(shell.workspace, stack.folder)], 1)
        return (branch or None) in rivals - {stack.branch}

    return tuple(stack.model_copy(update={"superseded": superseded(stack)}) for stack in stacks)


def _now(stack: Stack, state: str, note: str) -> Stack:
    return stack.model_copy(update={"state": state, "note": note})
