"""One quick look around the sandbox, which says where the CLI is worth asking."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from supabase_evals.scoring.evidence import CliCall
from supabase_evals.scoring.scripts import run_script
from supabase_evals.scoring.shell import Shell

_MAX_LOGGED_HOMES = 200

# The arguments are pairs of a state folder and a HOME, from the call log. A running stack's host
# process names its state folder and id, however those were chosen.
_SURVEY = r"""
declare -A seen
usual=${SUPABASE_HOME:-$HOME/.supabase}
home() {
  [[ $1 == /* && -z ${seen[$1]} ]] && [[ -d $1 || $1 == "$usual" ]] &&
    seen[$1]=$(cd -P "$1" 2>/dev/null && pwd || echo "$1") &&
    printf '%s\0' home "${seen[$1]}" "${2:-$HOME}"
}
for name in PATH TMPDIR DOCKER_HOST DOCKER_CERT_PATH DOCKER_TLS_VERIFY; do
  [[ ${!name} ]] && printf '%s\0' env "$name" "${!name}"
done
home "$usual" "$HOME"
while (($#)); do home "$1" "$2"; shift 2; done
for process in /proc/[0-9]*; do
  user_home= state= args=() variables=()
  { mapfile -d '' args <"$process/cmdline"; mapfile -d '' variables <"$process/environ"; } 2>&-
  for variable in "${variables[@]}"; do
    [[ $variable == HOME=* ]] && user_home=${variable#*=}
    [[ $variable == SUPABASE_HOME=* ]] && state=${variable#*=}
  done
  home "${state:-$user_home/.supabase}" "$user_home"
  if [[ ${args[1]} == __supabase_stack_host__ && ${args[2]} == /*/stacks ]]; then
    home "${args[2]%/stacks}" "$user_home"
    printf '%s\0' host "${seen[${args[2]%/stacks}]}" "${args[4]}"
  fi
done
if containers=$(docker ps --filter name=supabase_db_ --format '{{.Names}} {{.Ports}}' 2>&1)
then printf '%s\0' engine up "$containers"
else printf '%s\0' engine down "$containers"
fi
"""


@dataclass(frozen=True)
class Home:
    state_dir: str
    """The real path of SUPABASE_HOME, or of HOME/.supabase."""
    user_home: str


@dataclass(frozen=True)
class Survey:
    env: Mapping[str, str]
    """The few variables of the sandbox that probes keep."""
    homes: Sequence[Home]
    """The usual one comes first."""
    hosted: Sequence[tuple[str, str]]
    """The state folder and id of each stack that seems to be running. Only a hint."""
    engine_error: str | None
    containers: Mapping[int, str]
    """The running containers of legacy databases, by the port that each publishes."""


def survey(shell: Shell, cli_calls: Sequence[CliCall]) -> Survey:
    logged = list(dict.fromkeys(filter(None, map(_logged_home, reversed(cli_calls)))))
    args = [path for home in logged[:_MAX_LOGGED_HOMES] for path in home]
    records = run_script(shell, _SURVEY, args, 3)

    def pairs(kind: str) -> list[tuple[str, str]]:
        return [(first, second) for name, first, second in records if name == kind]

    homes: dict[str, Home] = {}
    for state_dir, user_home in pairs("home"):
        homes.setdefault(state_dir, Home(state_dir, user_home))
    [(engine, listing)] = pairs("engine")
    return Survey(
        env=dict(pairs("env")),
        homes=list(homes.values()),
        hosted=[host for host in pairs("host") if re.fullmatch(r"[0-9a-f]{64}", host[1])],
        engine_error=None if engine == "up" else listing.strip()[:300],
        containers={
            int(port): line.split()[0]
            for line in listing.splitlines()
            for port in re.findall(r":(\d+)->5432/tcp", line)
        },
    )


def _logged_home(call: CliCall) -> tuple[str, str] | None:
    user_home = call.env.get("HOME", "")
    state_dir = call.env.get("SUPABASE_HOME") or (user_home and f"{user_home}/.supabase")
    paths = posixpath.join(call.cwd, state_dir), user_home and posixpath.join(call.cwd, user_home)
    # The agent can write to the log, and its lines must not be able to break the probe.
    usable = all(len(path) < 1024 and path.isprintable() for path in paths)
    return paths if state_dir and usable else None
