"""One quick look around the sandbox, which says where the CLI is worth asking."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from supabase_evals.scoring.evidence import CliCall
from supabase_evals.scoring.scripts import run_script
from supabase_evals.scoring.shell import Shell

_MAX_LOGGED_HOMES = 200

# The arguments are homes from the call log. The CLI cannot have kept a stack in one that it
# cannot write to. A running stack's host process names its home and id, however they were chosen.
_SURVEY = r"""
declare -A real
usual=${SUPABASE_HOME:-$HOME/.supabase}
home() {
  [[ $1 == /* && -z ${real[$1]} ]] && [[ -d $1 && -w $1 || $1 == "$usual" ]] &&
    real[$1]=$(cd -P "$1" 2>/dev/null && pwd || echo "$1") &&
    printf '%s\0' home "${real[$1]}" ""
}
for name in PATH HOME TMPDIR DOCKER_HOST DOCKER_CERT_PATH DOCKER_TLS_VERIFY; do
  [[ ${!name} ]] && printf '%s\0' env "$name" "${!name}"
done
for logged in "$usual" "$@"; do home "$logged"; done
for process in /proc/[0-9]*; do
  args=() variables=()
  { mapfile -d '' args <"$process/cmdline"; mapfile -d '' variables <"$process/environ"; } 2>&-
  for variable in "${variables[@]}"; do
    [[ $variable == HOME=* ]] && home "${variable#*=}/.supabase"
    [[ $variable == SUPABASE_HOME=* ]] && home "${variable#*=}"
  done
  if [[ ${args[1]} == __supabase_stack_host__ && ${args[2]} == /*/stacks ]]; then
    home "${args[2]%/stacks}"
    printf '%s\0' host "${real[${args[2]%/stacks}]}" "${args[4]}"
  fi
done
format='{{.Names}}\t{{.Ports}}\t{{.Label "com.supabase.cli.workdir"}}'
if containers=$(docker ps --filter 'name=^supabase_db_' --format "$format" 2>&1)
then printf '%s\0' engine up "$containers"
else printf '%s\0' engine down "$containers"
fi
"""


@dataclass(frozen=True)
class Container:
    """The running database of a stack of the legacy backend."""

    name: str
    workdir: str
    """Where it was started. Empty for releases that do not say."""


@dataclass(frozen=True)
class Survey:
    env: Mapping[str, str]
    """The few variables of the sandbox that probes keep."""
    homes: Sequence[str]
    """Real paths of what SUPABASE_HOME, or else HOME/.supabase, has been. The usual one first."""
    hosted: Sequence[tuple[str, str]]
    """The home and id of each managed stack that seems to be running. Only a hint."""
    engine_error: str | None
    containers: Mapping[int, Container]
    """By the port that each publishes."""


def survey(shell: Shell, cli_calls: Sequence[CliCall]) -> Survey:
    logged = list(dict.fromkeys(filter(None, map(_logged_home, reversed(cli_calls)))))
    records = run_script(shell, _SURVEY, logged[:_MAX_LOGGED_HOMES], 3)

    def pairs(kind: str) -> list[tuple[str, str]]:
        return [(first, second) for name, first, second in records if name == kind]

    [(engine, listing)] = pairs("engine")
    published = re.findall(r"^(\S+)\t[^\t\n]*:(\d+)->5432/tcp[^\t\n]*\t(.*)", listing, re.MULTILINE)
    return Survey(
        env=dict(pairs("env")),
        homes=list(dict(pairs("home"))),
        hosted=[host for host in pairs("host") if re.fullmatch(r"[0-9a-f]{64}", host[1])],
        engine_error=None if engine == "up" else listing.strip()[:300],
        containers={int(port): Container(name, workdir) for name, port, workdir in published},
    )


def _logged_home(call: CliCall) -> str | None:
    home = call.env.get("SUPABASE_HOME") or f"{call.env.get('HOME', '')}/.supabase"
    path = posixpath.join(call.cwd, home)
    # The agent can write to the log, and its lines must not be able to break the probe.
    return path if len(path) < 1024 and path.isprintable() else None
