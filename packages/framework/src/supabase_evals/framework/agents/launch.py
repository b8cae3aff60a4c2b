"""Run an agent's binary in a sandbox, and stop it at its deadline."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from threading import Event, Timer

from supabase_evals.framework.agents.model_agent import SKILLS_DIR
from supabase_evals.sandbox import HOME, Completed, Sandbox, SandboxError

MAX_STREAM_BYTES = 32 * 1024 * 1024
CHORE_TIMEOUT_SEC = 60

_PID_FILE = "/tmp/.agent.pid"

# Skills are copied, since a mount there would leave the agent's own folder read-only.
_START = f"""
set -e
if [ -d {SKILLS_DIR} ]; then mkdir -p "$1"; cp -R {SKILLS_DIR}/. "$1"; fi
echo $$ >{_PID_FILE}
exec "${{@:2}}"
"""

# Agents run each command in a process group of its own, which would go on working after the
# deadline. A stack's daemon is no child of the agent, and so it lives.
_STOP = f"""
read -r agent <{_PID_FILE} || exit
for stat in /proc/[0-9]*/stat; do
  read -r line <"$stat" || continue
  pid=${{line%% *}}
  set -- ${{line##*) }}
  [ "$2" = "$agent" ] && children+=" $pid -$pid"
done
kill -KILL -- "$agent" $children
"""


def launch(
    sandbox: Sandbox,
    argv: Sequence[str],
    *,
    env: Mapping[str, str],
    prompt: str,
    skills_dir: str,
    timeout_sec: float,
) -> Completed:
    """`skills_dir` is where in its home the agent looks for skills."""
    expired = Event()

    def stop() -> None:
        expired.set()
        # A dead sandbox is reported by the agent's own run.
        with suppress(SandboxError):
            sandbox.run(["bash", "-c", _STOP], timeout_sec=CHORE_TIMEOUT_SEC)

    deadline = Timer(timeout_sec, stop)
    deadline.daemon = True
    deadline.start()
    try:
        done = sandbox.run(
            ["bash", "-c", _START, "agent", f"{HOME}/{skills_dir}", *argv],
            env=env,
            stdin=prompt.encode(),
            # Reached only if the agent removed the file that names it.
            timeout_sec=timeout_sec + 10,
            max_output_bytes=MAX_STREAM_BYTES,
        )
    finally:
        deadline.cancel()
        deadline.join()
    return replace(done, exit_code=None) if expired.is_set() and done.exit_code else done


def read_records(sandbox: Sandbox, script: str) -> str:
    """The output of a script that reads what an agent keeps beside its stream."""
    done = sandbox.run(
        ["bash", "-c", script], timeout_sec=CHORE_TIMEOUT_SEC, max_output_bytes=MAX_STREAM_BYTES
    )
    return done.stdout
