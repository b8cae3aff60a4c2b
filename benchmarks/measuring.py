"""What one command costs, with every process that it starts. Linux only."""

import ctypes
import os
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import median
from tempfile import TemporaryFile

import psutil

_PR_SET_CHILD_SUBREAPER = 36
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
    """Memory is sampled: the whole tree's PSS, or its biggest process's RSS if that is more."""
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
    # Between vfork and exec a child shows its parent's memory again, so a peak must last.
    peak = max(map(min, pairwise(samples)), default=0)
    return Cost(cpu, wall, peak / _MIB)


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
    while not done.wait(_SAMPLE_SEC):
        total = biggest = 0
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                memory = process.memory_full_info()
                total, biggest = total + memory.pss, max(biggest, memory.rss)
        samples.append(max(total, biggest))
