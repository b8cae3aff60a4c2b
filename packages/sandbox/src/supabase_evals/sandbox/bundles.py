"""The managed stack's service bundles, real or stand-ins, cached once for each CLI release.

The CLI looks for a bundle in `$SUPABASE_HOME/cache/stack/slim-services/<service>/<version>/
linux-<architecture>/<digest>`, writes lock files beside it and refuses links. So real bundles are
mounted there one by one, and the offline stack's small stand-ins are copied into each home.
"""

import functools
import hashlib
import mmap
import re
import shlex
from pathlib import Path

from supabase_evals.sandbox.errors import SandboxError, UnavailableError
from supabase_evals.sandbox.protocol import Backend, Sandbox
from supabase_evals.sandbox.releases.cache import cache_dir, cached
from supabase_evals.sandbox.spec import HOME, CliInstall, Mount, SandboxSpec
from supabase_evals.sandbox.staging import OFFLINE_STACK_DIR, script
from supabase_evals.sandbox.trees import copy_seed, open_to_all

FETCH_TIMEOUT_SEC = 1500.0
_SERVICES = "cache/stack/slim-services"
_SCRIPTS = ("first-boot.sql", "install-stand-ins.sh", "postgres-start.sh", "stand-in.sh")
_PREPARE = r"""export SUPABASE_EXPERIMENTAL_STACK=1
verb=$(supabase stack --help | sed -nE 's/^ +(prepare|install) .*/\1/p' | head -n 1)
if [ -n "$verb" ]; then
  supabase init
  supabase stack "$verb" --runtime native
fi"""
"""Have the CLI get every bundle. 2.x and 3.x name that differently, and older ones have none."""
_STAND_INS = {
    "postgres": ["pg_prove"],
    "realtime": ["server", "prepare"],
    "storage": ["storage", "prepare"],
    "analytics": ["logflare", "prepare"],
    "pooler": ["server", "prepare", "provision-tenant"],
}
"""The programs that the CLI wants in a bundle, where that is not just the service's name."""


def prepare_bundles(backend: Backend, spec: SandboxSpec, postgres_bin_dir: str | None) -> None:
    """Fill the cache. Only this downloads, so a start never waits for the network."""
    if spec.cli and spec.network and not spec.offline_stack and not spec.mount_docker_socket:
        cached(_key(backend, spec.cli), functools.partial(_fetch, backend, spec.cli))
    bundle_mounts(backend, spec, postgres_bin_dir)


def bundle_mounts(
    backend: Backend, spec: SandboxSpec, postgres_bin_dir: str | None
) -> tuple[Mount, ...]:
    """What to mount for `spec`. `postgres_bin_dir` is the path inside the backend's sandboxes."""
    if spec.cli is None or not (spec.network or spec.offline_stack):
        return ()
    if not spec.offline_stack:
        fetched = cache_dir() / _key(backend, spec.cli)
        bundles = sorted(fetched.glob(f"*/*/*/{'?' * 64}"))
        return tuple(
            Mount(bundle, f"{HOME}/.supabase/{_SERVICES}/{bundle.relative_to(fetched)}")
            for bundle in bundles
        )
    if postgres_bin_dir is None:
        raise UnavailableError("The offline stack needs a Postgres server in the sandbox.")
    key = _key(
        backend, spec.cli, backend.name, postgres_bin_dir, _STAND_INS, *map(script, _SCRIPTS)
    )
    write = functools.partial(_write_offline_stack, backend, spec.cli, postgres_bin_dir)
    return (Mount(cached(key, write), OFFLINE_STACK_DIR),)


def _key(backend: Backend, cli: CliInstall, *recipe: object) -> str:
    # The size tells a local build from the release of the same number.
    try:
        size = (cli.bin_dir / "supabase").stat().st_size
    except OSError as error:
        raise UnavailableError(f"Reading CLI {cli.version}: {error}.") from error
    digest = hashlib.sha256(repr([size, *recipe]).encode()).hexdigest()[:12]
    return f"bundles/{cli.version}-{backend.architecture}-{digest}"


def _pins(backend: Backend, cli: CliInstall) -> list[Path]:
    """The bundles that the JavaScript inside the binary names. None before the managed stack."""
    platform = f"linux-{backend.architecture}"
    pin = re.compile(
        rb'image:"[\w.-]+/supabase/cli/([a-z-]+):(\w[\w.+-]*)@[^\n]{0,700}?'
        rb'"%b":\{archive:"([0-9a-f]{64})"' % platform.encode()
    )
    with (
        (cli.bin_dir / "supabase").open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as binary,
    ):
        found = {tuple(map(bytes.decode, parts)) for parts in pin.findall(binary)}
    return [Path(service, version, platform, digest) for service, version, digest in sorted(found)]


def _write_offline_stack(backend: Backend, cli: CliInstall, server: str, folder: Path) -> None:
    server = shlex.quote(server)
    files = {Path("install"): script("install-stand-ins.sh")}
    for bundle in _pins(backend, cli):
        service, root = bundle.parts[0], "services" / bundle
        for name in _STAND_INS.get(service, [service]):
            files[root / "bin" / name] = script("stand-in.sh")
        if service == "postgres":
            files[root / "share/supabase-cli/config/postgresql.conf.template"] = ""
            files[root / "bin/supabase-postgres-start"] = script(
                "postgres-start.sh", POSTGRES_BIN=server, CLUSTER=f"{OFFLINE_STACK_DIR}/cluster"
            )
            for tool in ("postgres", "psql", "pg_dump", "pg_dumpall"):
                files[root / "bin" / tool] = f'#!/bin/sh\nexec {server}/{tool} "$@"\n'
    (folder / "services").mkdir()
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
        (folder / path).chmod(0o755)
    with backend.start(SandboxSpec(cli=cli, mounts=(Mount(folder, OFFLINE_STACK_DIR),))) as sandbox:
        # Or a release that looks elsewhere for its bundles would seem like a failing agent.
        if failure := _failure(sandbox, _PREPARE):
            raise UnavailableError(f"The offline stack does not fit CLI {cli.version}: {failure}")
        # A first boot costs a second, and a copy of its result next to nothing.
        first_boot = (
            f"{server}/initdb -D out -U supabase_admin -E UTF8 --no-locale -N --wal-segsize=1\n"
            f"{server}/postgres --single -j -D out -F -c exit_on_error=on postgres"
        )
        if failure := _failure(sandbox, first_boot, stdin=script("first-boot.sql")):
            raise SandboxError(f"Making the offline stack's database: {failure}")
        copy_seed(sandbox.workspace_on_host / "out", folder / "cluster")
    open_to_all(folder)


def _fetch(backend: Backend, cli: CliInstall, folder: Path) -> None:
    with backend.start(SandboxSpec(cli=cli, network=True)) as sandbox:
        home = f'export SUPABASE_HOME="$PWD/out"\nmkdir -p out/{_SERVICES}\n'
        if failure := _failure(sandbox, home + _PREPARE):
            raise SandboxError(
                f"Fetching the service bundles of CLI {cli.version} "
                f"(the offline stack needs none): {failure}"
            )
        copy_seed(sandbox.workspace_on_host / "out" / _SERVICES, folder)
    open_to_all(folder)


def _failure(sandbox: Sandbox, commands: str, stdin: str = "") -> str | None:
    done = sandbox.run(
        ["sh", "-ec", commands],
        stdin=stdin.encode(),
        timeout_sec=FETCH_TIMEOUT_SEC,
        max_output_bytes=2000,
    )
    if done.timed_out:
        return f"not done after {FETCH_TIMEOUT_SEC:g} s."
    return None if done.exit_code == 0 else done.stderr.strip() or f"exit code {done.exit_code}."
