"""The trivial task, written once for this harness and once for Inspect AI."""

from pathlib import Path

SAMPLES = 200
PORT_WAIT_SEC = 10

_PROMPT = """---
stage: build
interface: cli
product: database
topic: sql
projectRunning: false
needsDocker: false
---
Say hello five times.
"""
_SCORER = """
from supabase_evals.scoring import Needs, passed

NEEDS = Needs(files=False)


def score(evidence):
    said = evidence.transcript.report.count("hello")
    if said != 5:
        raise ValueError(f"the workload did not run: {evidence.transcript}")
    yield passed().named("said hello")
"""
_ECHOES = "sh -c 'echo hello'\n" * 5
_BIND = f"""perl -MIO::Socket::INET -e '
  $s = IO::Socket::INET->new(LocalAddr => "127.0.0.1:54322", Listen => 1) or die;
  sleep {PORT_WAIT_SEC}' || exit
"""
_EXPERIMENT = """
from supabase_evals.framework import Experiment, LocalStack, Reference

experiment = Experiment(Reference(), ["cli"], LocalStack("2.121.0", "absent"))
"""
_PEER = f"""
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, solver
from inspect_ai.util import sandbox


@solver
def echoes():
    async def solve(state, generate):
        for _ in range(5):
            assert (await sandbox().exec(["sh", "-c", "echo hello"])).stdout == "hello\\n"
        return state

    return solve


def answers():
    while True:
        output = ModelOutput.from_content("mockllm/model", "hello")
        # Given its usage, the mock does not download a tokenizer to count.
        output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
        yield output


@task
def trivial():
    return Task(
        dataset=[Sample("Say hello five times.", target="hello") for _ in range({SAMPLES})],
        solver=[echoes(), generate()],
        scorer=includes(),
        sandbox="local",
        model=get_model("mockllm/model", custom_outputs=answers()),
    )
"""


def write_ours(root: Path) -> None:
    files = {"experiments/bench.py": _EXPERIMENT}
    for eval, script in (("trivial", _ECHOES), ("port", _BIND + _ECHOES)):
        files[f"evals/cli/{eval}/PROMPT.md"] = _PROMPT
        files[f"evals/cli/{eval}/scorer.py"] = _SCORER
        files[f"evals/cli/{eval}/solutions/reference.sh"] = script
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def write_peer(root: Path) -> None:
    root.mkdir()
    (root / "trivial.py").write_text(_PEER)
