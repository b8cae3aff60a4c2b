"""The images that a release of the CLI runs, and their registries, read from its binary."""

import mmap
import re
from collections.abc import Mapping

from supabase_evals.sandbox.spec import CliInstall

# The legacy backend's images are listed in an embedded Dockerfile.
_LEGACY_IMAGE = re.compile(rb"\nFROM ([\w./-]+:[\w.-]+) AS (\w+)")
# Tools of single commands, and the Postgres versions that a project must ask for.
_NOT_STARTED = re.compile(rb"differ|migra|pgprove|pg\d+")
# One statement declares this variable's name, then the registries in the order of trying.
_LEGACY_REGISTRIES = re.compile(rb'="SUPABASE_INTERNAL_IMAGE_REGISTRY"(,[^;]{0,300});')
_HOST = re.compile(rb'="([\w-]+\.[\w.:-]+)"')
_MANAGED_IMAGE = re.compile(rb'image:"([\w.:-]+)/supabase/cli/([\w-]+)(:[\w.-]+@sha256:\w{64})"')
_MANAGED_REGISTRY = re.compile(rb'="([\w.:-]+)/supabase/cli/"')


def cli_images(cli: CliInstall, env: Mapping[str, str]) -> list[list[str]]:
    """For each image that `supabase start` may run, the names that the CLI accepts for it."""
    mirror = env.get("SUPABASE_INTERNAL_IMAGE_REGISTRY", "").strip().lower()
    with (
        (cli.bin_dir / "supabase").open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as binary,
    ):
        # The managed stack ignores a mirror, and whoever sets one may reach nothing else.
        return _legacy(binary, mirror) + ([] if mirror else _managed(binary))


def _legacy(binary: mmap.mmap, mirror: str) -> list[list[str]]:
    listed = {
        stage: image.decode()
        for image, stage in _LEGACY_IMAGE.findall(binary)
        if not _NOT_STARTED.fullmatch(stage)
    }
    declared = b"".join(_LEGACY_REGISTRIES.findall(binary))
    # The last is the engine's default registry, where an image has the name that is listed.
    *copies, original = [host.decode() for host in _HOST.findall(declared)] or [""]
    hosts = [mirror] if mirror else [*copies, original]
    return [
        [it if host == original else f"{host}/supabase/{it.rpartition('/')[2]}" for host in hosts]
        for it in listed.values()
    ]


def _managed(binary: mmap.mmap) -> list[list[str]]:
    copies = _MANAGED_REGISTRY.findall(binary)
    names: dict[bytes, list[str]] = {}
    for host, service, pin in _MANAGED_IMAGE.findall(binary):
        hosts = dict.fromkeys([host, *copies])
        # A service's first pin is its default.
        names.setdefault(
            service, [(b"%b/supabase/cli/%b%b" % (it, service, pin)).decode() for it in hosts]
        )
    return list(names.values())
