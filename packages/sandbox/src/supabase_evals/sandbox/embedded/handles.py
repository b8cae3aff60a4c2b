"""Handles on processes (pidfds). Unlike a number, one never comes to mean another process.

These are raw system calls, because Pythons built for an old glibc, such as conda's, lack
`os.pidfd_open`. The numbers are the same on amd64 and arm64.
"""

import ctypes
import os
import signal
from io import FileIO

_PIDFD_SEND_SIGNAL = 424
_PIDFD_OPEN = 434
_LIBC = ctypes.CDLL(None, use_errno=True)


def open_handle(pid: int) -> FileIO:
    """It becomes readable when the process has exited."""
    return FileIO(_call(_PIDFD_OPEN, pid, 0))


def kill_by_handle(handle: FileIO) -> None:
    _call(_PIDFD_SEND_SIGNAL, handle.fileno(), signal.SIGKILL, 0, 0)


def _call(*arguments: int) -> int:
    result: int = _LIBC.syscall(*map(ctypes.c_long, arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
