"""One bubblewrap process, and the namespaces that it keeps open."""

import json
import os
import select
import signal
import socket
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from io import FileIO
from pathlib import Path

from supabase_evals.sandbox.embedded import host
from supabase_evals.sandbox.embedded.syscalls import kill_by_handle, open_handle
from supabase_evals.sandbox.embedded.system import AGENT_ID, HOSTNAME
from supabase_evals.sandbox.errors import SandboxError
from supabase_evals.sandbox.staging import STAGING_TIMEOUT_SEC

END_TIMEOUT_SEC = 8.0

_ISOLATION = [
    *("--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts"),
    *("--hostname", HOSTNAME, "--cap-drop", "ALL", "--as-pid-1"),
]
INIT_PATH = "/etc/sandbox-init"
# Process 1 reaps orphans and is deaf to signals from inside. It reads from the harness, so it ends
# when the harness does, however that ends, and the kernel then kills all the rest.
# `--die-with-parent` would fire as soon as the starting thread ended.
INIT_LOOP = "trap '' {1..16} {18..31}\nprintf '\\0'\nread -r _\n"


class Namespaces:
    def __init__(self, pid: int, stack: ExitStack) -> None:
        self.pid = pid
        # Unlike the number, these never come to mean another process.
        self._handle = stack.enter_context(open_handle(pid))
        self._proc = stack.enter_context(held_folder(f"/proc/{pid}"))
        self._killed = False

    def kill(self) -> None:
        self._killed = True
        with suppress(ProcessLookupError, ValueError):
            kill_by_handle(self._handle)

    def wait(self) -> None:
        """Process 1 is the last to go."""
        with suppress(ValueError):
            _readable(self._handle.fileno(), END_TIMEOUT_SEC)

    @property
    def alive(self) -> bool:
        # A dying process 1 gives up its root before it takes the others with it.
        return not self._killed and os.access("root", os.F_OK, dir_fd=self._proc)

    def require_alive(self) -> None:
        if not self.alive:
            raise SandboxError(f"The sandbox {'was stopped' if self._killed else 'died'}.")

    def enter(self, *kinds: str) -> list[str]:
        """The start of a command line that joins these namespaces as the sandbox's user."""
        ids = [f"--setuid={AGENT_ID}", f"--setgid={AGENT_ID}"]
        user = ids if host.borrowed_ids() and "--mount" in kinds else ["--preserve-credentials"]
        return [host.program("nsenter"), f"--target={self.pid}", "--user", *kinds, *user, "--"]


@contextmanager
def open_namespaces(arguments: Sequence[str]) -> Iterator[Namespaces]:
    """Start bubblewrap. After the block, every process inside is gone."""
    with ExitStack() as stack:
        ours, theirs = socket.socketpair()
        stack.enter_context(ours).settimeout(STAGING_TIMEOUT_SEC)
        info, info_writer = os.pipe()
        stack.callback(os.close, info)
        # Mapping the ids ourselves spares a second, nested user namespace, from which an
        # unprivileged nsenter could not join the others.
        gate = os.dup(theirs.fileno())
        handshake = ["--info-fd", str(info_writer), "--userns-block-fd", str(gate)]
        with theirs, FileIO(info_writer), FileIO(gate):
            process = subprocess.Popen(
                [
                    host.program("bwrap"),
                    *_ISOLATION,
                    *handshake,
                    *arguments,
                    "/bin/bash",
                    INIT_PATH,
                ],
                env={},
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=theirs.fileno(),
                # Holding the reading end too, it cannot die of SIGPIPE and strand its child.
                pass_fds=(info, info_writer, gate),
                start_new_session=True,
            )
        stack.callback(_reap, process, ours)
        namespaces = None
        if pid := _child_pid(info):
            namespaces = Namespaces(pid, stack)
            stack.callback(namespaces.kill)
            _map_ids(pid)
            ours.sendall(b"\0")
        answer = ours.recv(4096)
        if namespaces is None or answer != b"\0":
            with suppress(OSError):
                while more := ours.recv(4096):
                    answer += more
            raise SandboxError(f"Starting the sandbox: {answer.decode(errors='replace').strip()}")
        yield namespaces


@contextmanager
def held_folder(path: str) -> Iterator[int]:
    descriptor = os.open(path, os.O_PATH)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _child_pid(info: int) -> int | None:
    text = b""
    while b"}" not in text:
        if not _readable(info, STAGING_TIMEOUT_SEC) or not (chunk := os.read(info, 4096)):
            return None
        text += chunk
    return int(json.loads(text)["child-pid"])


def _map_ids(pid: int) -> None:
    proc = Path("/proc", str(pid))
    if host.borrowed_ids():
        # Two ids trade places. The rest are mapped so that root can mount from anyone's home.
        above = f"{AGENT_ID + 1} {AGENT_ID + 1} {host.NOBODY - AGENT_ID - 1}"
        swap = f"{AGENT_ID} {host.NOBODY} 1\n{host.NOBODY} {AGENT_ID} 1"
        users = groups = f"0 0 1\n1 1 {AGENT_ID - 1}\n{above}\n{swap}"
    else:
        (proc / "setgroups").write_bytes(b"deny")
        users, groups = f"{AGENT_ID} {os.geteuid()} 1", f"{AGENT_ID} {os.getegid()} 1"
    (proc / "uid_map").write_bytes(users.encode())
    (proc / "gid_map").write_bytes(groups.encode())


def _reap(process: subprocess.Popen[bytes], line: socket.socket) -> None:
    line.close()
    if not has_exited(process, END_TIMEOUT_SEC):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def has_exited(process: subprocess.Popen[bytes], timeout_sec: float) -> bool:
    """Wait without polling, and without reaping: until then its id cannot go to another."""
    with open_handle(process.pid) as handle:
        return _readable(handle.fileno(), timeout_sec)


def _readable(descriptor: int, timeout_sec: float) -> bool:
    poller = select.poll()
    poller.register(descriptor, select.POLLIN)
    return bool(poller.poll(timeout_sec * 1000))
