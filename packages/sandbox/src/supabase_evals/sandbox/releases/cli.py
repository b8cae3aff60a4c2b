"""Installing one exact release of the Supabase CLI."""

from pathlib import Path

from supabase_evals.sandbox.errors import InstallError
from supabase_evals.sandbox.releases.cache import cached
from supabase_evals.sandbox.releases.npm import Registry
from supabase_evals.sandbox.releases.versions import is_version
from supabase_evals.sandbox.spec import Architecture, Channel, CliInstall

_PLATFORM_PACKAGES = {"amd64": "@supabase/cli-linux-x64", "arm64": "@supabase/cli-linux-arm64"}


def install_cli(
    version: str, architecture: Architecture, channel: Channel | None = None
) -> CliInstall:
    """The Linux binary of this version, downloaded on first use. `channel` is only a label."""
    if not is_version(version):
        raise InstallError(f"{version!r} is not an exact CLI version, such as 2.121.0.")

    def fill(folder: Path) -> None:
        Registry().tarball(_PLATFORM_PACKAGES[architecture], version).unpack_into(folder)

    return CliInstall(version, cached(f"cli/{version}-{architecture}", fill) / "bin", channel)
