"""Ways into and out of a sandbox's own network."""

import os
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import FileIO

from supabase_evals.sandbox.embedded import host
from supabase_evals.sandbox.embedded.namespaces import Namespaces
from supabase_evals.sandbox.embedded.syscalls import memory_file
from supabase_evals.sandbox.errors import SandboxError
from supabase_evals.sandbox.staging import STAGING_TIMEOUT_SEC

# A socket stays in the network where it was made, whoever holds it. A process with threads cannot
# join a user namespace, so a child makes them. It joins no other, so the agent cannot see it.
_SOCKET_MAKER = """
import _socket as s, sys
line = s.socket(fileno=0)
while line.recv(1):
    made = s.socket()
    line.sendmsg([b"."], [(s.SOL_SOCKET, s.SCM_RIGHTS, made.fileno().to_bytes(4, sys.byteorder))])
    made.close()
"""


@contextmanager
def sockets_inside(namespaces: Namespaces) -> Iterator[Callable[[], socket.socket]]:
    """Yield a function that makes a new TCP socket in the sandbox's network."""
    namespaces.require_alive()
    lock = threading.Lock()
    argv = [*namespaces.enter("--net"), sys.executable, "-ISc", _SOCKET_MAKER]
    with _companion(argv) as (line, complaint):

        def make() -> socket.socket:
            with lock, suppress(OSError):
                line.sendall(b".")
                for descriptor in socket.recv_fds(line, 1, 1)[1]:
                    return socket.socket(fileno=descriptor)
            raise SandboxError(f"Reaching the sandbox's network: {complaint()}")

        # Later on, a failure of ours would look like a port where nothing listens.
        make().close()
        yield make


@contextmanager
def outbound_network(namespaces: Namespaces) -> Iterator[None]:
    """Let the sandbox reach what the host can, except the host's own loopback."""
    options = ["--configure", "--mtu=65520", "--disable-host-loopback", "--enable-seccomp"]
    signals = ["--exit-fd=0", "--ready-fd={spare}"]
    argv = [host.program("slirp4netns"), *options, *signals, str(namespaces.pid), "tap0"]
    with _companion(argv) as (line, complaint):
        if line.recv(1) != b"1":
            raise SandboxError(f"Starting the sandbox's network: {complaint()}")
        yield


@contextmanager
def _companion(argv: list[str]) -> Iterator[tuple[socket.socket, Callable[[], str]]]:
    """A process that ends when its line to the harness does, and a way to read its errors.

    The line is its standard input. `{spare}` in an argument is a copy, which it may close.
    """
    ours, theirs = socket.socketpair()
    with ours, FileIO(memory_file()) as errors:
        with theirs, theirs.dup() as spare:
            process = subprocess.Popen(
                [word.replace("{spare}", str(spare.fileno())) for word in argv],
                # Some builds of Python cannot start without it.
                env={"LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", "")},
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=errors,
                pass_fds=[spare.fileno()],
                start_new_session=True,
            )
        try:
            ours.settimeout(STAGING_TIMEOUT_SEC)
            yield ours, lambda: os.pread(errors.fileno(), 2000, 0).decode(errors="replace").strip()
        finally:
            process.kill()
            process.wait()
