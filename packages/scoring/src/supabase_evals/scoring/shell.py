"""What capture and replay need of the place that they look at. A sandbox satisfies it."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Protocol


class ShellResult(Protocol):
    @property
    def exit_code(self) -> int | None:
        """None when the deadline ended the command."""

    @property
    def stdout(self) -> str: ...

    @property
    def stderr(self) -> str: ...

    @property
    def truncated(self) -> bool: ...


class Shell(Protocol):
    @property
    def workspace(self) -> str:
        """The real path of the folder where commands start."""

    @property
    def cli_path(self) -> str | None: ...

    @property
    def postgres_bin_dir(self) -> str | None: ...

    def run(
        self,
        argv: Sequence[str],
        *,
        timeout_sec: float,
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
        stdin: bytes = b"",
        max_output_bytes: int = ...,
    ) -> ShellResult: ...

    def forward(self, port: int) -> AbstractContextManager[int]:
        """A port on this process's loopback that leads to `port` on the shell's loopback."""
