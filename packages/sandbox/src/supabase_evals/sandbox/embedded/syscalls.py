"""System calls that Pythons built for an old glibc, such as conda's, lack."""

import ctypes
import os
import signal
from io import FileIO

_LIBC = ctypes.CDLL(None, use_errno=True)
# The same on amd64 and arm64.
_PIDFD_SEND_SIGNAL = 424
_PIDFD_OPEN = 434
_MFD_CLOEXEC = 1


def open_handle(pid: int) -> FileIO:
    """A pidfd. It never comes to mean another process, and is readable once this one has exited."""
    return FileIO(_syscall(_PIDFD_OPEN, pid, 0))


def kill_by_handle(handle: FileIO) -> None:
    _syscall(_PIDFD_SEND_SIGNAL, handle.fileno(), signal.SIGKILL, 0, 0)


def memory_file() -> int:
    return _checked(_LIBC.memfd_create(b"supabase-evals", _MFD_CLOEXEC))


def _syscall(*arguments: int) -> int:
    return _checked(_LIBC.syscall(*map(ctypes.c_long, arguments)))


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
