"""Unpacking a release's tarball."""

import os
import shutil
import tarfile
import zlib
from pathlib import Path, PurePosixPath
from typing import IO

from supabase_evals.sandbox.errors import InstallError

MAX_UNPACKED_BYTES = 4 * 1024**3


def unpack(archive: IO[bytes], target: Path, *, strip: int, what: str) -> None:
    """Write a .tar.gz's regular files under `target`, less the first `strip` parts of each path.

    Links and devices are left out, as npm leaves them out.
    """
    size = 0
    try:
        with tarfile.open(fileobj=archive, mode="r:gz") as tar:
            for member in tar:
                path = PurePosixPath(member.name)
                if path.is_absolute() or ".." in path.parts:
                    raise InstallError(f"Unpacking {what}: {member.name!r} is outside the package.")
                if (size := size + member.size) > MAX_UNPACKED_BYTES:
                    raise InstallError(f"Unpacking {what}: over {MAX_UNPACKED_BYTES} bytes.")
                parts = path.parts[strip:]
                if parts and member.isfile() and (source := tar.extractfile(member)):
                    _write(source, target.joinpath(*parts), executable=bool(member.mode & 0o111))
    except (tarfile.TarError, zlib.error, EOFError) as error:
        raise InstallError(f"Unpacking {what}: not a sound .tar.gz ({error}).") from error
    # A container's user is not the host's, so it must be let in whatever the umask is.
    for folder, _, _ in os.walk(target):
        Path(folder).chmod(0o755)


def _write(source: IO[bytes], path: Path, *, executable: bool) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        shutil.copyfileobj(source, file)
        file.flush()
        # Otherwise a power cut could leave a short binary in an entry that looks whole.
        os.fsync(file.fileno())
    path.chmod(0o755 if executable else 0o644)
