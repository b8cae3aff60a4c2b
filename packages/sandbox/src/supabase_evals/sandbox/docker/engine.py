"""Finding the engine, and turning its failures into errors that name the phase."""

import os
import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from supabase_evals.sandbox.errors import SandboxError, UnavailableError

if TYPE_CHECKING:
    from docker import APIClient

PING_SEC = 20
REQUEST_SEC = 60
_USUAL_SOCKET = "/var/run/docker.sock"
_REMEDY = "Start Docker, point DOCKER_HOST at an engine's socket, or use --sandbox embedded."


@dataclass(frozen=True)
class Engine:
    socket_path: str
    patience_sec: int
    """How long any one answer may take."""
    api_version: str = "auto"
    info: Mapping[str, Any] = field(default_factory=dict)

    @property
    def in_vm(self) -> bool:
        return bool(self.info["KernelVersion"] != os.uname().release)

    @property
    def socket_for_containers(self) -> str:
        """The socket's path on the engine's own host."""
        return _USUAL_SOCKET if self.in_vm else self.socket_path

    @contextmanager
    def api(self, phase: str) -> Iterator["APIClient"]:
        """A client for one thread. A failure in the block is a SandboxError that names `phase`."""
        from docker import APIClient
        from docker.credentials.errors import StoreError
        from docker.errors import APIError, DockerException
        from requests import Timeout
        from urllib3.exceptions import HTTPError

        address = f"unix://{self.socket_path}"
        try:
            with APIClient(address, self.api_version, self.patience_sec) as client:
                yield client
        except APIError as error:
            raise SandboxError(f"{phase}: {error.explanation}") from error
        except StoreError as error:
            raise SandboxError(
                f"{phase}: {error}. Install that credential helper, or take it out of Docker's "
                "config.json."
            ) from error
        except (Timeout, TimeoutError) as error:
            cause = f"the engine gave no answer in {self.patience_sec} s"
            raise SandboxError(f"{phase}: {cause}") from error
        except (DockerException, HTTPError, OSError) as error:
            raise SandboxError(f"{phase}: {error}") from error


def engine_answers() -> bool:
    """Whether the engine that DOCKER_HOST or the current Docker context names is up."""
    try:
        connect()
    except UnavailableError:
        return False
    return True


def connect() -> Engine:
    address = _address()
    path = address.removeprefix("unix://")
    if path == address:
        raise UnavailableError(
            f"The Docker engine at {address} is not on a unix socket. Workspaces are bind mounts, "
            f"so the engine must share this machine's files. {_REMEDY}"
        )
    silence = f"No Docker engine answers at {address}"
    try:
        with socket.socket(socket.AF_UNIX) as probe:  # Spares loading the library in vain.
            probe.settimeout(PING_SEC)
            probe.connect(path)
        with Engine(path, PING_SEC).api(silence) as api:
            return Engine(path, REQUEST_SEC, api.api_version, api.info())
    except OSError as error:
        raise UnavailableError(f"{silence}: {error.strerror or error}. {_REMEDY}") from error
    except SandboxError as error:
        raise UnavailableError(f"{error}. {_REMEDY}") from error


def _address() -> str:
    if address := os.environ.get("DOCKER_HOST", "").strip():
        return address
    settings = Path(os.environ.get("DOCKER_CONFIG") or Path.home() / ".docker", "config.json")
    if not (os.environ.get("DOCKER_CONTEXT") or os.access(settings, os.R_OK)):
        return f"unix://{_USUAL_SOCKET}"  # A machine without Docker never loads the library.

    from docker.context import ContextAPI
    from docker.errors import DockerException

    try:
        context = ContextAPI.get_context(os.environ.get("DOCKER_CONTEXT") or None)
    except DockerException as error:
        raise UnavailableError(f"Reading the Docker context: {error}. {_REMEDY}") from error
    if context is None:
        raise UnavailableError(f"The current Docker context does not exist. {_REMEDY}")
    return str(context.Host).removeprefix("http+")
