"""The standard streams of a process in a container, over one connection to the engine."""

import socket
import struct
from collections.abc import Iterator
from contextlib import suppress

from supabase_evals.sandbox.docker.engine import Engine

STDOUT, STDERR = 1, 2
_FRAME = struct.Struct(">BxxxI")


class Streams:
    """The `docker` package can hand out this socket too, but loses what came with the headers."""

    def __init__(self, engine: Engine, path: str) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        self._reader = self._socket.makefile("rb")
        try:
            self._socket.settimeout(engine.patience_sec)
            self._socket.connect(engine.socket_path)
            self._socket.sendall(
                f"POST /v{engine.api_version}{path} HTTP/1.1\r\n"
                "Host: docker\r\nConnection: Upgrade\r\nUpgrade: tcp\r\n"
                "Content-Type: application/json\r\nContent-Length: 2\r\n\r\n{}".encode()
            )
            status = self._reader.readline().decode(errors="replace").strip()
            if status.split()[1:2] != ["101"]:
                raise ConnectionError(f"the engine answered {status!r}")
            while self._reader.readline().strip():
                pass
            self._socket.settimeout(None)
        except BaseException:
            self.close()
            raise

    def output(self) -> Iterator[tuple[int, bytes]]:
        """Each piece of output, with STDOUT or STDERR, until either side hangs up."""
        with suppress(OSError, ValueError):  # ValueError: another thread closed the reader.
            while len(header := self._reader.read(_FRAME.size)) == _FRAME.size:
                stream, size = _FRAME.unpack(header)
                yield stream, self._reader.read(size)

    def write(self, data: bytes, *, last: bool = False) -> None:
        """Write to stdin. A process is free to exit without reading it."""
        with suppress(OSError):
            self._socket.sendall(data)
            if last:
                self._socket.shutdown(socket.SHUT_WR)

    def hang_up(self) -> None:
        """End `output` and `write` in other threads."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.hang_up()
        self._reader.close()
        self._socket.close()
