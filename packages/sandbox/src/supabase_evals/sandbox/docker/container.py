"""A running container that lives only as long as its line to the harness.

Its first process echoes its stdin and exits when that closes. So the container ends however the
harness does, and an echo proves that it was alive after whatever came before.
"""

import queue
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress

from supabase_evals.sandbox.docker.engine import Engine
from supabase_evals.sandbox.docker.streams import STDOUT, Streams
from supabase_evals.sandbox.errors import SandboxError
from supabase_evals.sandbox.output import CappedOutput


class Container:
    def __init__(self, engine: Engine, container_id: str, line: Streams) -> None:
        self.engine = engine
        self._id = container_id
        self._line = line
        self._open = {line}
        self._asking = threading.Lock()
        self._echoes: queue.SimpleQueue[bool] = queue.SimpleQueue()
        self._complaints = CappedOutput(1000)
        threading.Thread(target=self._listen, daemon=True).start()

    def require_alive(self, phase: str) -> None:
        with self._asking:
            self._line.write(b".")
            try:
                if self._echoes.get(timeout=self.engine.patience_sec):
                    return
                cause = f"the sandbox has ended. {self._complaints.text()}".strip()
            except queue.Empty:
                cause = f"the engine gave no answer in {self.engine.patience_sec} s."
                self.hang_up()
            self._echoes.put(False)
        raise SandboxError(f"{phase}: {cause}")

    @contextmanager
    def execute(
        self, phase: str, command: Sequence[str], *, user: str
    ) -> Iterator[tuple[str, Streams]]:
        """Start a process, and yield its id at the engine and its streams."""
        self.require_alive(phase)
        with self.engine.api(phase) as api:
            process = api.exec_create(self._id, list(command), stdin=True, user=user)["Id"]
            streams = Streams(self.engine, f"/exec/{process}/start")
        self._open.add(streams)
        try:
            yield process, streams
        finally:
            self._open.discard(streams)
            streams.close()

    def hang_up(self) -> None:
        """Make the container end and wake all who wait on it, without waiting for the engine."""
        for streams in self._open.copy():
            streams.hang_up()

    def kill(self) -> None:
        """Return once no process is left in it."""
        from docker.errors import APIError

        self.hang_up()
        # The engine refuses to kill a container that has stopped by now.
        with self.engine.api("Ending the sandbox") as api, suppress(APIError):
            api.kill(self._id)

    def _listen(self) -> None:
        for stream, piece in self._line.output():
            if stream == STDOUT:
                self._echoes.put(True)
            else:
                self._complaints.feed(piece)
        self._echoes.put(False)


@contextmanager
def started(engine: Engine, container_id: str) -> Iterator[Container]:
    """Start a container that was created with an open stdin."""
    phase = "Starting the sandbox"
    with engine.api(phase):
        line = Streams(
            engine, f"/containers/{container_id}/attach?stream=1&stdin=1&stdout=1&stderr=1"
        )
    with closing(line):
        with engine.api(phase) as api:
            api.start(container_id)
        container = Container(engine, container_id, line)
        container.require_alive(phase)
        yield container
