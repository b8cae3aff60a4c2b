"""Shorthands for tests that set a scene in a sandbox and capture it."""

from contextlib import nullcontext

from supabase_evals.scoring import Runtime, Transcript, capture
from tests.support.sandboxes import sh


def stage(sandbox, script):
    done = sh(sandbox, f"set -e\n{script}")
    assert done.exit_code == 0, done.stderr


def captured(sandbox, needs, **options):
    defaults = {
        "seed": None,
        "runtime": Runtime(),
        "transcript": Transcript(),
        "cli_calls": (),
        "fresh_shell": lambda: nullcontext(sandbox),
    }
    host = sandbox.workspace_on_host
    return capture(sandbox, needs=needs, workspace_on_host=host, **defaults | options)


class Watched:
    """A sandbox that remembers the commands that it was given."""

    def __init__(self, sandbox):
        self._sandbox, self.commands = sandbox, []

    def __getattr__(self, name):
        return getattr(self._sandbox, name)

    def run(self, argv, **options):
        self.commands.append(argv)
        return self._sandbox.run(argv, **options)

    @property
    def cli_commands(self):
        return [argv for argv in self.commands if self.cli_path in argv]
