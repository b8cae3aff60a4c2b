"""Virtual environments that sessions share, each installed again only when its inputs change."""

import fcntl
import json
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

_PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
_CONSTRAINTS = ROOT / "constraints.txt"


def product(*extras: str) -> Path:
    """The `bin` folder of an editable install of the checkout."""
    return _environment("-".join(["product", *extras]), _editable(*extras))


def development() -> Path:
    """The same, with every extra and the tools that check the code."""
    extras = _PYPROJECT["project"]["optional-dependencies"]
    return _environment("development", [*_editable(*extras), *_group("dev"), *_group("build")])


def benchmarks() -> Path:
    return _environment("bench", [*_editable(), *_group("bench")])


def builder() -> Path:
    return _environment("build", ["--constraint", _CONSTRAINTS.name, *_group("build")])


def peer() -> Path:
    """What the benchmark compares with, on the dependencies that it chooses for itself."""
    return _environment("peer", _group("peer"))


def _editable(*extras: str) -> list[str]:
    target = f".[{','.join(extras)}]" if extras else "."
    return ["--constraint", _CONSTRAINTS.name, "--editable", target]


def _group(name: str) -> list[str]:
    return list(_PYPROJECT["dependency-groups"][name])


def _environment(name: str, pip_arguments: list[str]) -> Path:
    folder = ROOT / ".nox" / name
    python = folder / "bin" / "python"
    declared = [_PYPROJECT["project"], _PYPROJECT["tool"]["hatch"], _CONSTRAINTS.read_text()]
    folder.parent.mkdir(exist_ok=True)
    with (folder.parent / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not python.exists():
            shutil.rmtree(folder, ignore_errors=True)
        # virtualenv comes with nox, whereas Debian's Python may lack venv.
        create = [sys.executable, "-m", "virtualenv", "--quiet", "--no-periodic-update", "--clear"]
        _run_if_changed(folder / "created.json", sys.version, [*create, str(folder)])
        install = [str(python), "-m", "pip", "install", "-qq", "--disable-pip-version-check"]
        _run_if_changed(
            folder / "installed.json",
            declared,
            [*install, *pip_arguments],
            f"Installing Python packages into .nox/{name}. Later runs skip this.\n",
        )
    return python.parent


def _run_if_changed(stamp: Path, inputs: object, command: list[str], notice: str = "") -> None:
    # The program is left out, so that nox and ./noxw share their environments.
    wanted = json.dumps([inputs, command[1:]])
    if stamp.exists() and stamp.read_text() == wanted:
        return
    sys.stderr.write(notice)
    stamp.unlink(missing_ok=True)
    if subprocess.run(command, cwd=ROOT, stdout=sys.stderr, check=False).returncode:
        raise SystemExit(f"Could not set up the environment. This failed: {shlex.join(command)}")
    stamp.write_text(wanted)
