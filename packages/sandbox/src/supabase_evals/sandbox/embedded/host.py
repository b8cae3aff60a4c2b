"""What this machine offers. Each answer is worked out once for the process."""

import functools
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from supabase_evals.sandbox.spec import SandboxSpec

NOBODY = 65534

_PACKAGES_OUTSIDE = {"bwrap": "bubblewrap", "nsenter": "util-linux"}
_PACKAGES_INSIDE = {
    "git": "git",
    "psql": "postgresql-client",
    "curl": "curl",
    "perl": "perl",
    "ps": "procps",
    "setpriv": "util-linux",
}
_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")


@functools.cache
def program(name: str) -> str:
    """The full path of a program that runs outside, or "" without one."""
    return shutil.which(name) or shutil.which(name, path="/usr/bin:/usr/sbin") or ""


@functools.cache
def postgres_bin_dir() -> str | None:
    servers = Path("/usr/lib/postgresql").glob("[1-9][0-9]/bin/initdb")
    return max((str(server.parent) for server in servers), default=None)


@functools.cache
def borrowed_ids() -> tuple[int, int] | None:
    """The host's user and group that the agent runs as, when those are not our own.

    Root lends it nobody's: the kernel holds root to no process limit and no file permission.
    """
    if os.geteuid() != 0:
        return None
    ranges = [line.split() for line in Path("/proc/self/uid_map").read_text().splitlines()]
    mapped = any(int(first) <= 1 and int(first) + int(count) > NOBODY for first, _, count in ranges)
    return (NOBODY, NOBODY) if mapped else None


@functools.cache
def limits_processes() -> bool:
    """Before Linux 5.14 the limit counted all of the user's processes, not one sandbox's."""
    kernel = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
    return kernel >= (5, 14) and (os.geteuid() != 0 or borrowed_ids() is not None)


@functools.cache
def sizes_tmpfs() -> bool:
    """Whether bubblewrap is new enough to have `--size`."""
    usage = subprocess.run([program("bwrap"), "--help"], capture_output=True, check=False)
    return b"--size" in usage.stdout


def obstacle(spec: SandboxSpec) -> str | None:
    if spec.mount_docker_socket:
        return "it needs a Docker engine, and the embedded sandbox has none. Start Docker."
    if sys.platform != "linux":
        return "the embedded sandbox needs Linux. Start Docker."
    if missing := _missing_packages(spec.network, spec.offline_stack):
        return f"missing programs. Run: sudo apt-get install {' '.join(missing)}"
    if spec.network and not os.access("/dev/net/tun", os.R_OK | os.W_OK):
        return "outbound network needs access to /dev/net/tun. Use --offline, or start Docker."
    return _namespace_obstacle()


@functools.cache
def _missing_packages(network: bool, offline_stack: bool) -> list[str]:
    outside = _PACKAGES_OUTSIDE | ({"slirp4netns": "slirp4netns"} if network else {})
    missing = [package for name, package in outside.items() if not program(name)]
    missing += [
        package for name, package in _PACKAGES_INSIDE.items() if not Path("/usr/bin", name).exists()
    ]
    if offline_stack and postgres_bin_dir() is None:
        missing.append("postgresql")
    return list(dict.fromkeys(missing))


@functools.cache
def _namespace_obstacle() -> str | None:
    if not Path("/bin").is_symlink():
        return "the embedded sandbox needs a merged /usr. Run: sudo apt-get install usrmerge"
    isolation = ["--unshare-user", "--unshare-pid", "--unshare-net", "--ro-bind", "/", "/"]
    tried = subprocess.run(
        [program("bwrap"), *isolation, "--proc", "/proc", "/bin/true"],
        env={},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    if tried.returncode == 0:
        return None
    if os.geteuid() != 0 and _APPARMOR_SWITCH.exists() and int(_APPARMOR_SWITCH.read_text()):
        return (
            "AppArmor limits unprivileged user namespaces here. "
            "Run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0"
        )
    cause = tried.stderr.decode(errors="replace").strip()
    return f"bubblewrap cannot make namespaces here ({cause}). Allow them, or start Docker."
