"""The CLI's GitHub releases, for versions that have no npm platform package."""

import os
import re

from supabase_evals.sandbox.errors import InstallError, NotPublishedError
from supabase_evals.sandbox.releases import transfer
from supabase_evals.sandbox.releases.tarball import Tarball
from supabase_evals.sandbox.spec import Architecture

_DOWNLOADS = "https://github.com/supabase/cli/releases/download"
_CHECKSUM_LINE = re.compile(r"^([0-9a-fA-F]{64}) [ *](\S+)", re.MULTILINE)


def release_tarball(version: str, architecture: Architecture) -> Tarball:
    base = os.environ.get("SUPABASE_EVALS_RELEASES_URL", "").strip() or _DOWNLOADS
    release = f"{base.rstrip('/')}/v{version}"
    what = f"the GitHub release v{version}"
    phase = f"Looking up {what}"
    # At 2.99 the version left the name of the checksums, and entered those of the archives.
    try:
        listing = transfer.read(f"{release}/checksums.txt", phase=phase)
    except NotPublishedError:
        listing = transfer.read(f"{release}/supabase_{version}_checksums.txt", phase=phase)
    checksums = {
        name: digest for digest, name in _CHECKSUM_LINE.findall(listing.decode(errors="replace"))
    }
    for stem in (f"supabase_{version}", "supabase"):
        name = f"{stem}_linux_{architecture}.tar.gz"
        if name in checksums:
            digest = bytes.fromhex(checksums[name])
            return Tarball(what, f"{release}/{name}", "sha256", digest, prefix="bin")
    raise InstallError(f"{phase}: its checksums list no linux_{architecture}.tar.gz.")
