"""The managed stack's service bundles, cached once for each CLI release and mounted read-only.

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
from supabase_evals.sandbox.staging import BUNDLES_DIR, script
from supabase_evals.sandbox.trees import copy_seed

FETCH_TIMEOUT_SEC = 1500.0
_SERVICES = "cache/stack/slim-services"
_CLUSTER_DIR = "/opt/harness/cluster"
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
        cached(_real_key(backend, spec.cli), functools.partial(_fetch, backend, spec.cli))
    bundle_mounts(backend, spec, postgres_bin_dir)


def bundle_mounts(
    backend: Backend, spec: SandboxSpec, postgres_bin_dir: str | None
) -> tuple[Mount, ...]:
    """What to mount for `spec`. `postgres_bin_dir` is the path inside the backend's sandboxes."""
    if spec.cli is None:
        return ()
    if not spec.offline_stack:
        fetched = cache_dir() / _real_key(backend, spec.cli)
        bundles = sorted(fetched.glob(f"*/*/*/{'?' * 64}")) if spec.network else []
        return tuple(
            Mount(bundle, f"{HOME}/.supabase/{_SERVICES}/{bundle.relative_to(fetched)}")
            for bundle in bundles
        )
    if postgres_bin_dir is None:
        raise UnavailableError("The offline stack needs a Postgres server in the sandbox.")
    sources = [script(name) for name in ("first-boot.sql", "postgres-start.sh", "stand-in.sh")]
    recipe = hashlib.sha256(repr([postgres_bin_dir, _STAND_INS, sources]).encode()).hexdigest()
    flavor = f"{backend.name}-{backend.architecture}-{recipe[:12]}"
    stand_ins = cached(
        f"bundles/{spec.cli.version}-{flavor}",
        functools.partial(_write_stand_ins, backend, spec.cli, postgres_bin_dir),
    )
    cluster = cached(f"bundles/cluster-{flavor}", functools.partial(_make_cluster, backend))
    return Mount(stand_ins, BUNDLES_DIR), Mount(cluster, _CLUSTER_DIR)


def _real_key(backend: Backend, cli: CliInstall) -> str:
    return f"bundles/{cli.version}-{backend.architecture}"


def _pins(backend: Backend, cli: CliInstall) -> list[Path]:
    """The bundles that the JavaScript inside the binary names. None before the managed stack."""
    platform = f"linux-{backend.architecture}"
    pin = re.compile(
        rb'image:"ghcr\.io/supabase/cli/([a-z-]+):(\w[\w.+-]*)@[^\n]{0,700}?'
        rb'"%b":\{archive:"([0-9a-f]{64})"' % platform.encode()
    )
    with (
        (cli.bin_dir / "supabase").open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as binary,
    ):
        found = {tuple(map(bytes.decode, parts)) for parts in pin.findall(binary)}
    return [Path(service, version, platform, digest) for service, version, digest in sorted(found)]


def _write_stand_ins(backend: Backend, cli: CliInstall, postgres_bin: str, folder: Path) -> None:
    (folder / _SERVICES).mkdir(parents=True)
    postgres_bin = shlex.quote(postgres_bin)
    for bundle in _pins(backend, cli):
        service = bundle.parts[0]
        names = _STAND_INS.get(service, [service])
        files = {f"bin/{name}": script("stand-in.sh") for name in names}
        if service == "postgres":
            files["share/supabase-cli/config/postgresql.conf.template"] = ""
            files["bin/supabase-postgres-start"] = script(
                "postgres-start.sh", POSTGRES_BIN=postgres_bin, CLUSTER=_CLUSTER_DIR
            )
            for tool in ("postgres", "psql", "pg_dump", "pg_dumpall"):
                files[f"bin/{tool}"] = f'#!/bin/sh\nexec {postgres_bin}/{tool} "$@"\n'
        for name, text in files.items():
            file = folder / _SERVICES / bundle / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
            file.chmod(0o755)


def _make_cluster(backend: Backend, folder: Path) -> None:
    """A first boot costs a second, and a copy of its result next to nothing."""
    with backend.start(SandboxSpec()) as sandbox:
        _run(
            sandbox,
            "Making the offline stack's database",
            f"bin={shlex.quote(sandbox.postgres_bin_dir or '')}\n"
            '"$bin/initdb" -D out -U supabase_admin -E UTF8 --no-locale --no-sync --wal-segsize=1\n'
            '"$bin/postgres" --single -j -D out -F -c exit_on_error=on postgres',
            stdin=script("first-boot.sql"),
        )
        copy_seed(sandbox.workspace_on_host / "out", folder)


def _fetch(backend: Backend, cli: CliInstall, folder: Path) -> None:
    if _pins(backend, cli):
        with backend.start(SandboxSpec(cli=cli, network=True)) as sandbox:
            _run(
                sandbox,
                f"Fetching the service bundles of CLI {cli.version} (--offline needs none)",
                'export SUPABASE_HOME="$PWD/out" SUPABASE_EXPERIMENTAL_STACK=1\n'
                "supabase init\nsupabase stack prepare --runtime native",
            )
            copy_seed(sandbox.workspace_on_host / "out" / _SERVICES, folder)


def _run(sandbox: Sandbox, phase: str, commands: str, stdin: str = "") -> None:
    done = sandbox.run(
        ["sh", "-ec", f"{commands}\nchmod -R a+rX out"],
        stdin=stdin.encode(),
        timeout_sec=FETCH_TIMEOUT_SEC,
        max_output_bytes=2000,
    )
    if done.exit_code != 0:
        cause = f"not done after {FETCH_TIMEOUT_SEC:g} s" if done.timed_out else done.stderr.strip()
        raise SandboxError(f"{phase}: {cause}")
