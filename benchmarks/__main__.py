"""The harness beside Inspect AI, as ratios in one run: `./noxw -s bench`.

Given `migrations` or `site` as its first argument, it runs that benchmark instead.
"""

import argparse
import os
import runpy
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import workloads
from benchmarks.measuring import Command, interleave, measure
from benchmarks.overhead import trial_and_script_sec
from supabase_evals.sandbox import EmbeddedBackend
from supabase_evals.sandbox.releases import cache_dir, install_cli

CHECKOUT = Path(__file__).parents[1]
OURS = Path(sys.executable).with_name("supabase-evals")


@dataclass(frozen=True)
class Row:
    measure: str
    ours: float
    base: float
    unit: str
    target: float

    def __str__(self) -> str:
        ratio = self.ours / self.base
        cells = (
            self.measure,
            f"{self.ours:.2f} {self.unit}",
            f"{self.base:.2f} {self.unit}",
            f"{ratio:.2f}",
            f"{self.target:.2f}",
            "met" if ratio <= self.target else "MISSED",
        )
        return f"| {' | '.join(cells)} |"


class Bench:
    def __init__(self, folder: Path, rounds: int) -> None:
        self.folder, self.rounds = folder, rounds
        workloads.write_ours(folder / "ours")
        workloads.write_peer(folder / "peer")
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "SUPABASE_EVALS_CACHE": str(cache_dir()),
        }

    def ours(self, *args: str) -> Command:
        return Command([OURS, *args], self.folder / "ours", self.env)

    def peer(self, *args: str) -> Command:
        return Command([os.environ["INSPECT_BIN"], *args], self.folder / "peer", self.env)

    def trials(self, eval: str, runs: int) -> Command:
        return self.ours("run", "--sandbox", "embedded", "--eval", eval, "--runs", str(runs))

    def trivial(self) -> Iterator[Row]:
        commands = {
            "ours": self.trials("trivial", workloads.SAMPLES),
            "peer": self.peer("eval", "trivial.py", "--display", "none"),
            "tenfold": self.trials("trivial", 10 * workloads.SAMPLES),
        }
        sampled = {name: replace(each, sample_memory=True) for name, each in commands.items()}
        ours, peer, tenfold = interleave(sampled, self.rounds).values()
        # Inspect exits with 0 when its task fails.
        logs = self.peer("log", "list", "--status", "success")
        listed = subprocess.check_output(logs.argv, cwd=logs.cwd, env=logs.env)
        if len(listed.splitlines()) != self.rounds:
            raise SystemExit("The peer's task did not succeed.")
        yield Row("200 trials, CPU, against Inspect", ours.cpu_sec, peer.cpu_sec, "s", 1 / 3)
        yield Row(
            "200 trials, memory, against Inspect", ours.memory_mib, peer.memory_mib, "MiB", 1 / 2
        )
        yield Row("2,000 trials, CPU, against 200", tenfold.cpu_sec, ours.cpu_sec, "s", 11)
        yield Row("2,000 trials, wall time, against 200", tenfold.wall_sec, ours.wall_sec, "s", 11)
        yield Row(
            "2,000 trials, memory, against 200", tenfold.memory_mib, ours.memory_mib, "MiB", 1.3
        )

    def planning(self) -> Iterator[Row]:
        commands = {
            "peer": self.peer("list", "tasks"),
            "list": self.ours("list", "--root", str(CHECKOUT)),
            "run --dry": self.ours("run", "--dry", "--root", str(CHECKOUT)),
        }
        costs = interleave(commands, 2 * self.rounds + 1)
        peer = costs.pop("peer").cpu_sec
        for name, cost in costs.items():
            yield Row(
                f"`{name}`, CPU, against `inspect list tasks`", cost.cpu_sec, peer, "s", 1 / 6
            )

    def overhead(self) -> Iterator[Row]:
        trial, script = trial_and_script_sec(CHECKOUT, self.folder / "results", self.rounds)
        yield Row(
            "The reference trial of 005, wall time, against its script", trial, script, "s", 1.5
        )

    def ports(self) -> Iterator[Row]:
        commands = {"32": self.trials("port", 32), "1": self.trials("port", 1)}
        many, one = interleave(commands, self.rounds).values()
        yield Row(
            "32 trials on one port, wall time, against 1", many.wall_sec, one.wall_sec, "s", 1.5
        )


PARTS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    part.__name__: part for part in (Bench.trivial, Bench.planning, Bench.overhead, Bench.ports)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", action="append", choices=PARTS)
    arguments = parser.parse_args()
    install_cli("2.121.0", EmbeddedBackend().architecture)
    print("| Measure | Ours | Base | Ratio | At most | |\n|---|---|---|---|---|---|")
    with TemporaryDirectory() as folder:
        bench = Bench(Path(folder), arguments.rounds)
        measure(bench.trials("trivial", 1))
        for name in arguments.only or PARTS:
            for row in PARTS[name](bench):
                print(row, flush=True)


if sys.argv[1:2] in (["migrations"], ["site"]):
    runpy.run_module(f"benchmarks.{sys.argv.pop(1)}", run_name="__main__")
else:
    main()
