"""The site of a year of history: `./noxw -s bench -- site`. Exits 1 if a target is missed."""

import argparse
import json
import os
import random
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

NIGHTS = 365
ROWS = 600
ARMS = 8
MAX_MEMORY_MB = 300
MAX_FIRST_PAGE_MB = 1


def write_history(file: Path, runs: int) -> None:
    """Made-up rows of about the size of real ones, on a CLI version that changes every night."""
    chance = random.Random(0)
    with file.open("w", encoding="utf-8") as history:
        for night in range(NIGHTS):
            ts = datetime(2026, 1, 1, 6, 15, tzinfo=UTC) + timedelta(days=night)
            rows = [
                _row(number // runs, number % runs + 1, night, chance) for number in range(ROWS)
            ]
            line = {"ts": f"{ts:%Y-%m-%dT%H:%M:%SZ}", "sha": f"{night:040x}", "results": rows}
            history.write(json.dumps(line, separators=(",", ":")) + "\n")


def _row(cell: int, run: int, night: int, chance: random.Random) -> dict[str, object]:
    arm, eval = f"made-up-agent-cli-{cell % ARMS}", f"build-database-{cell // ARMS:03}-made-up-task"
    passed = chance.random() < 0.8
    return {
        "experiment": arm,
        "experimentDisplay": {"agent": "codex", "modelProvider": "openai", "modelId": "made-up"},
        "eval": eval,
        "stage": "build",
        "product": ["database"],
        "topic": ["migrations"],
        "suite": "cli",
        "interface": "cli",
        "cliVersion": f"3.0.0-beta.{night}",
        "passed": passed,
        "checks": [
            {"name": f"made-up check {n}", "passed": passed or n > 1, "notes": "a note " * 30}
            for n in range(7)
        ],
        "agentRunDurationMs": chance.randrange(20_000, 700_000),
        "prompt": "a prompt " * 50,
        "run": run,
        "sourcePath": f"{arm}/{eval}/{night}-run-{run}/record.json",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="rows in each cell (default: 3)")
    runs = parser.parse_args().runs
    program = str(Path(sys.executable).with_name("supabase-evals-export"))
    with TemporaryDirectory() as scratch:
        os.chdir(scratch)
        history = Path("cli-results.jsonl")
        write_history(history, runs)
        child = os.posix_spawn(program, [program, "site", "--history", str(history)], os.environ)
        _, status, usage = os.wait4(child, 0)
        if status:
            sys.exit("The site could not be built.")
        # macOS counts in bytes, and Linux in KiB.
        memory_mb = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        page_mb = Path("site/index.html").stat().st_size / 1e6
        print(f"{NIGHTS} nights of {ROWS} rows, {history.stat().st_size / 1e6:.0f} MB")
    print(f"peak memory  {memory_mb:.0f} MB (target: under {MAX_MEMORY_MB})")
    print(f"first page   {page_mb:.2f} MB (target: under {MAX_FIRST_PAGE_MB})")
    print(f"CPU          {usage.ru_utime + usage.ru_stime:.0f} s")
    sys.exit(memory_mb >= MAX_MEMORY_MB or page_mb >= MAX_FIRST_PAGE_MB)


if __name__ == "__main__":
    main()
