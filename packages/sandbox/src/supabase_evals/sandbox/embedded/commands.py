"""Run one command through nsenter, with a deadline and bounded output."""

import fcntl
import os
import select
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from supabase_evals.sandbox.embedded import host
from supabase_evals.sandbox.embedded.namespaces import has_exited
from supabase_evals.sandbox.embedded.syscalls import memory_file, open_handle
from supabase_evals.sandbox.output import CappedOutput
from supabase_evals.sandbox.protocol import Completed

_READ_BYTES = 65536
_CHECK_EVERY_SEC = 1.0


def run_command(
    argv: Sequence[str],
    env: Mapping[str, str],
    stdin: bytes,
    timeout_sec: float,
    max_output_bytes: int,
    require_alive: Callable[[], None],
) -> Completed:
    started = time.monotonic()
    stdout, stderr = CappedOutput(max_output_bytes), CappedOutput(max_output_bytes)
    with ExitStack() as stack:
        with ExitStack() as given:
            out, out_writer = _pipe(stack, given)
            err, err_writer = _pipe(stack, given)
            # A file needs no feeding, so a command that never reads it cannot block us.
            source = given.enter_context(os.fdopen(memory_file(), "wb"))
            source.write(stdin)
            source.seek(0)
            process = subprocess.Popen(
                argv,
                env=env,
                stdin=source,
                stdout=out_writer,
                stderr=err_writer,
                start_new_session=True,
            )
        outputs = {out: stdout, err: stderr}
        exited = False
        try:
            exited = _collect(process.pid, outputs, started + timeout_sec, require_alive)
        finally:
            if not exited:
                _kill(process)
            status = process.wait()
        for reader, output in outputs.items():
            _finish(reader, output)
    return Completed(
        exit_code=(status if status >= 0 else 128 - status) if exited else None,
        stdout=stdout.text(),
        stderr=stderr.text(),
        truncated=stdout.truncated or stderr.truncated,
        duration_sec=time.monotonic() - started,
    )


def _pipe(ours: ExitStack, given: ExitStack) -> tuple[int, int]:
    reader, writer = os.pipe()
    ours.callback(os.close, reader)
    given.callback(os.close, writer)
    if owner := host.borrowed_ids():
        os.fchown(writer, *owner)  # Or `>/dev/stderr` is refused.
    return reader, writer


def _collect(
    pid: int,
    outputs: Mapping[int, CappedOutput],
    deadline: float,
    require_alive: Callable[[], None],
) -> bool:
    """Read until the process exits (True) or the deadline passes (False)."""
    with open_handle(pid) as handle:
        poller = select.poll()
        for descriptor in (handle.fileno(), *outputs):
            poller.register(descriptor, select.POLLIN)
        while (left := deadline - time.monotonic()) > 0:
            if not (events := poller.poll(min(left, _CHECK_EVERY_SEC) * 1000)):
                # nsenter stops when its command does, and then misses the sandbox's end.
                require_alive()
            for descriptor, _ in events:
                if descriptor not in outputs:
                    return True
                if chunk := os.read(descriptor, _READ_BYTES):
                    outputs[descriptor].feed(chunk)
                else:
                    poller.unregister(descriptor)
    return False


def _kill(nsenter: subprocess.Popen[bytes]) -> None:
    # The command goes first, for nsenter to reap. As an orphan it would fall to the host's init,
    # and in a container that reaps nothing, its zombie would keep the sandbox from ending.
    with suppress(OSError):
        for child in Path(f"/proc/{nsenter.pid}/task/{nsenter.pid}/children").read_text().split():
            os.kill(int(child), signal.SIGKILL)
            os.kill(nsenter.pid, signal.SIGCONT)
            has_exited(nsenter, 2)
    os.killpg(nsenter.pid, signal.SIGKILL)


def _finish(reader: int, output: CappedOutput) -> None:
    """Take what the pipe holds. If the background still has it, keep it open and empty."""
    os.set_blocking(reader, False)
    with suppress(BlockingIOError):
        for _ in range(2):
            if not (chunk := os.read(reader, fcntl.fcntl(reader, fcntl.F_GETPIPE_SZ))):
                return
            output.feed(chunk)
    os.set_blocking(reader, True)
    threading.Thread(target=_discard, args=(os.dup(reader),), daemon=True).start()


def _discard(reader: int) -> None:
    while os.read(reader, _READ_BYTES):
        pass
    os.close(reader)
