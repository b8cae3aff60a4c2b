"""Ways into and out of a sandbox's own network."""

import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from supabase_evals.sandbox.embedded import host
from supabase_evals.sandbox.embedded.namespaces import Namespaces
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
    with _companion([*namespaces.enter("--net"), sys.executable, "-ISc", _SOCKET_MAKER]) as line:

        def make() -> socket.socket:
            with lock, suppress(OSError):
                line.sendall(b".")
                for descriptor in socket.recv_fds(line, 1, 1)[1]:
                    return socket.socket(fileno=descriptor)
            raise SandboxError("Reaching the sandbox's network: no answer.")

        yield make


@contextmanager
def outbound_network(namespaces: Namespaces) -> Iterator[None]:
    """Let the sandbox reach what the host can, except the host's own loopback."""
    options = ["--configure", "--mtu=65520", "--disable-host-loopback", "--enable-seccomp"]
    signals = ["--exit-fd=0", "--ready-fd=2"]
    argv = [host.program("slirp4netns"), *options, *signals, str(namespaces.pid), "tap0"]
    with _companion(argv) as line:
        said = b""
        while not (said == b"1" or said.endswith(b"\n1")):
            if not (chunk := line.recv(1)):
                cause = said.decode(errors="replace").strip()
                raise SandboxError(f"Starting the sandbox's network: {cause}")
            said += chunk
        yield


@contextmanager
def _companion(argv: list[str]) -> Iterator[socket.socket]:
    """A process that ends when its line to the harness does."""
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            process = subprocess.Popen(
                argv,
                env={},
                stdin=theirs,
                stdout=subprocess.DEVNULL,
                stderr=theirs,
                start_new_session=True,
            )
        try:
            ours.settimeout(STAGING_TIMEOUT_SEC)
            yield ours
        finally:
            process.kill()
            process.wait()
