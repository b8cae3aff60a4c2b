"""Shorthands for tests that drive a sandbox."""

import time
import uuid
from contextlib import suppress
from pathlib import Path

from supabase_evals.sandbox import CliInstall

PATIENCE_SEC = 120
MADE_UP_KEY = f"sk-{uuid.uuid4().hex}"


def sh(sandbox, script, **options):
    return sandbox.run(["bash", "-c", script], timeout_sec=PATIENCE_SEC, **options)


def scripted_cli(folder, script='eval "$1"'):
    """A `supabase` that runs its first argument, so a test of the shim says what the CLI does."""
    (folder / "supabase").write_text(f"#!/bin/bash\n{script}\n")
    (folder / "supabase").chmod(0o755)
    return CliInstall("0.0.1", folder, "beta")


def unique_sleep():
    return f"sleep 300.{uuid.uuid4().int % 10**9}"


def processes_with(text):
    """The ids of this machine's processes whose command line holds `text`."""
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if text.encode() in file.read_bytes().replace(b"\0", b" "):
                found.append(int(file.parent.name))
    return found


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_SEC
    while not condition():
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.05)
