"""What one command costs, with every process that it starts. Linux only."""

import ctypes
import os
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryFile

import psutil

_PR_SET_CHILD_SUBREAPER = 36
_PF_FORKNOEXEC = 0x40
_SAMPLE_SEC = 0.1
_MIB = 1024 * 1024


@dataclass(frozen=True)
class Cost:
    cpu_sec: float
    wall_sec: float
    memory_mib: float


@dataclass(frozen=True)
class Command:
    argv: Sequence[str | Path]
    cwd: Path
    env: Mapping[str, str]
    sample_memory: bool = False
    """Sampling takes a core's attention, so it is off where wall time counts."""


def measure(command: Command) -> Cost:
    # Orphans become our children, so that their time is counted too.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
    done, samples = threading.Event(), [0]
    if command.sample_memory:
        threading.Thread(target=_sample, args=(done, samples), daemon=True).start()
    # Its own network namespace, with nothing in it.
    isolate = ["unshare", "--net", *([] if os.geteuid() == 0 else ["--map-current-user"])]
    with TemporaryFile("w+") as log:
        start = time.monotonic()
        process = subprocess.Popen(
            [*isolate, *command.argv],
            cwd=command.cwd,
            env=command.env,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        wall, usages = time.monotonic() - start, [usage]
        done.set()
        with suppress(ChildProcessError):
            while True:
                usages.append(os.wait4(-1, 0)[2])
        if process.returncode:
            log.seek(0)
            raise SystemExit(f"{command.argv} failed:\n{log.read()[-3000:]}")
    cpu = sum(usage.ru_utime + usage.ru_stime for usage in usages)
    return Cost(cpu, wall, max(samples) / _MIB)


def interleave(commands: Mapping[str, Command], rounds: int) -> dict[str, Cost]:
    """Medians. Taking turns spreads the machine's moods over all the commands."""
    costs: dict[str, list[Cost]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            costs[name].append(measure(command))
    return {
        name: Cost(
            median(cost.cpu_sec for cost in each),
            median(cost.wall_sec for cost in each),
            median(cost.memory_mib for cost in each),
        )
        for name, each in costs.items()
    }


def _sample(done: threading.Event, samples: list[int]) -> None:
    """Each process's own pages, and once the mapped files of the process that has the most.

    These are counters. PSS would walk the page tables of thousands of processes as they die.
    """
    while not done.wait(_SAMPLE_SEC):
        own = files = 0
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error, OSError):
                if not _shows_parents_memory(process.pid):
                    memory = process.memory_info()
                    own, files = own + memory.rss - memory.shared, max(files, memory.shared)
        samples.append(own + files)


def _shows_parents_memory(pid: int) -> bool:
    """True between fork and exec."""
    flags = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[6]
    return bool(int(flags) & _PF_FORKNOEXEC)
