"""Run one command in a container, with a deadline and bounded output."""

import secrets
import threading
import time
from collections.abc import Mapping, Sequence

from supabase_evals.sandbox.docker.container import Container
from supabase_evals.sandbox.docker.streams import STDERR, STDOUT, Streams
from supabase_evals.sandbox.errors import SandboxError
from supabase_evals.sandbox.output import CappedOutput
from supabase_evals.sandbox.protocol import Completed

GRACE_SEC = 30.0
"""How long past its deadline we wait for a command, in case its keeper inside was stopped."""
_KILLED = 137
_CODE_DIGITS = 3


def run_command(
    container: Container,
    argv: Sequence[str],
    cwd: str,
    env: Mapping[str, str],
    stdin: bytes,
    timeout_sec: float,
    max_output_bytes: int,
) -> Completed:
    phase = f"Running {argv[0]} in the sandbox"
    started = time.monotonic()
    mark = secrets.token_hex(16)
    stdout, stderr = (MarkedOutput(mark.encode(), max_output_bytes) for _ in range(2))
    keeper = ["bash", "/opt/harness/run.sh", mark, f"{max(timeout_sec, 0.001):f}", cwd]
    command = [*keeper, *(f"{name}={value}" for name, value in env.items()), *argv]
    with container.execute(phase, command, user="agent") as (process, streams):
        _collect(streams, stdin, {STDOUT: stdout, STDERR: stderr}, timeout_sec + GRACE_SEC)
    duration_sec = time.monotonic() - started

    container.require_alive(phase)
    if not stdout.began:
        raise SandboxError(f"{phase}: {(stdout.text() + stderr.text()).strip() or 'no answer.'}")
    exit_code = stdout.exit_code
    if exit_code is None:  # The command ended its keeper too, as `kill -9 -1` does.
        with container.engine.api(phase) as api:
            exit_code = api.exec_inspect(process)["ExitCode"] or _KILLED
    return Completed(
        exit_code=None if exit_code == _KILLED and duration_sec >= timeout_sec else exit_code,
        stdout=stdout.text(),
        stderr=stderr.text(),
        truncated=stdout.truncated or stderr.truncated,
        duration_sec=duration_sec,
    )


class MarkedOutput(CappedOutput):
    """One stream of context/run.sh: a mark, the output, the mark again and an exit code."""

    def __init__(self, mark: bytes, max_bytes: int) -> None:
        super().__init__(max_bytes)
        self.began = False
        self.exit_code: int | None = None
        self._mark = mark
        self._held = b""

    def feed(self, chunk: bytes) -> None:
        if self.exit_code is not None:
            return
        unread = self._held + chunk
        if not self.began and self._mark in unread:
            self.began = True
            unread = unread.partition(self._mark)[2]
        output, _, code = unread.partition(self._mark)
        if code[:_CODE_DIGITS].isdigit() and len(code) >= _CODE_DIGITS:
            self.exit_code = int(code[:_CODE_DIGITS])
            self._held = b""
        else:
            # The last bytes may be the start of the closing mark.
            room = len(self._mark) + _CODE_DIGITS
            output, self._held = unread[:-room], unread[-room:]
        super().feed(output)

    def finish(self) -> None:
        super().feed(self._held)
        self._held = b""


def _collect(
    streams: Streams, stdin: bytes, outputs: Mapping[int, MarkedOutput], limit_sec: float
) -> None:
    threading.Thread(target=lambda: streams.write(stdin, last=True), daemon=True).start()
    watchdog = threading.Timer(min(limit_sec, threading.TIMEOUT_MAX), streams.hang_up)
    watchdog.daemon = True
    watchdog.start()
    try:
        for stream, piece in streams.output():
            outputs.get(stream, outputs[STDERR]).feed(piece)
            if all(output.exit_code is not None for output in outputs.values()):
                break
    finally:
        watchdog.cancel()
    for output in outputs.values():
        output.finish()
