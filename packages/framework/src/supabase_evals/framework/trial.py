"""One trial, from an empty folder to a record: stage, act, capture, score, store."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from threading import Event

from supabase_evals.framework.acting import Acted, act
from supabase_evals.framework.errors import EvalsError
from supabase_evals.framework.fingerprints import fingerprint
from supabase_evals.framework.jobs import Job
from supabase_evals.framework.records import Activity, Environment, EvalInfo, TrialRecord
from supabase_evals.framework.scorers import Ask, Scorer
from supabase_evals.framework.store import EVIDENCE_FILE, STREAM_FILE
from supabase_evals.framework.workspaces import save_workspace
from supabase_evals.sandbox import (
    Backend,
    NotPublishedError,
    Sandbox,
    SandboxError,
    SandboxSpec,
    UnavailableError,
    start_project,
)
from supabase_evals.sandbox.releases import install_cli
from supabase_evals.scoring import CliCall, Evidence, Runtime, Transcript, capture, decide

# The pause before each further attempt at what broke by no fault of the agent.
BACKOFF_SEC = (1.0, 4.0)


@dataclass(frozen=True)
class Finished:
    record: TrialRecord
    key_rejected: bool = False


@dataclass
class _Attempt:
    """What is known so far, so that a trial which breaks still tells how far it came."""

    stage: str = "install"
    seconds: dict[str, float] = field(default_factory=dict)
    limits: dict[str, float | None] = field(default_factory=dict)
    load_per_core: float | None = None
    acted: Acted | None = None
    evidence: Evidence | None = None
    omitted: tuple[str, ...] = ()
    fault: str | None = None
    retryable: bool = False

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        self.stage, start = stage, time.monotonic()
        try:
            yield
        finally:
            self.seconds[stage] = round(self.seconds.get(stage, 0) + time.monotonic() - start, 3)


def play_trial(
    job: Job, scorer: Scorer, ask: Ask | None, backend: Backend, folder: Path, stopping: Event
) -> Finished:
    """Write all of a trial but its record into `folder`. Whatever breaks becomes an `error`."""
    record = blank_record(job)
    attempts = [_attempt(job, scorer, backend, folder)]
    for pause in BACKOFF_SEC:
        if not attempts[-1].retryable or stopping.wait(pause):
            break
        attempts.append(_attempt(job, scorer, backend, folder))
    last = attempts[-1]
    checks, metrics = [], {}
    if last.evidence and not stopping.is_set():
        with last.timing("score"):
            checks = scorer.check(last.evidence, ask) if last.fault is None else []
            metrics = dict(scorer.measure(last.evidence))
    outcome, reason = decide(checks, last.fault)
    usage = [used for each in attempts if each.acted for used in each.acted.transcript.usage]
    update = {
        "environment": record.environment.model_copy(
            update={"limits": last.limits, "load_per_core": last.load_per_core}
        ),
        "outcome": outcome,
        "reason": reason,
        "fault": last.fault,
        "checks": tuple(checks),
        "metrics": metrics,
        "activity": _activity(last.acted.transcript) if last.acted else None,
        "attempts": len(attempts),
        "tokens_spent": sum(used.input_tokens + used.output_tokens for used in usage),
        "workspace_omitted": last.omitted,
        "scored_at": datetime.now(UTC),
        "stage_seconds": last.seconds,
    }
    api_fault = last.acted.fault if last.acted else None
    return Finished(record.model_copy(update=update), bool(api_fault and api_fault.key_rejected))


def blank_record(job: Job, fault: str = "") -> TrialRecord:
    """The record of a trial that broke before it began."""
    now = datetime.now(UTC)
    eval = job.eval
    return TrialRecord(
        batch=job.batch,
        eval=EvalInfo(
            id=eval.id, suite=eval.suite, prompt=eval.prompt.body, metadata=eval.metadata
        ),
        experiment=job.experiment,
        experiment_suite=job.experiment_suite,
        stand_in=job.stand_in,
        run=job.run,
        source=job.source,
        agent=job.identity,
        environment=Environment(
            backend=job.backend,
            docker=job.stack.docker,
            channel=job.channel,
            cli_version=job.cli_version,
            offline_stack=job.offline,
            network=not job.offline,
        ),
        fingerprint=fingerprint(job),
        outcome="error",
        reason=fault,
        fault=fault,
        known_red=job.known_red,
        started_at=now,
        scored_at=now,
    )


def _attempt(job: Job, scorer: Scorer, backend: Backend, folder: Path) -> _Attempt:
    attempt = _Attempt()
    try:
        _go_through(attempt, job, scorer, backend, folder)
    except Exception as error:  # noqa: BLE001 - the trial's edge: no fault may pass as a verdict
        expected = isinstance(error, SandboxError | EvalsError)
        attempt.fault = f"{attempt.stage}: {error if expected else repr(error)}"
        # Once the agent has begun, a second try would give it a second chance.
        attempt.retryable = (
            attempt.stage in ("install", "stage")
            and isinstance(error, SandboxError)
            and not isinstance(error, UnavailableError | NotPublishedError)
        )
    return attempt


def _go_through(
    attempt: _Attempt, job: Job, scorer: Scorer, backend: Backend, folder: Path
) -> None:
    with attempt.timing("install"):
        spec = _install(job, backend)
    with ExitStack() as stack:
        with attempt.timing("stage"):
            sandbox = stack.enter_context(backend.start(spec))
            attempt.limits = asdict(sandbox.enforced_limits)
            if job.eval.metadata.project_running:
                start_project(sandbox, spec, job.eval.metadata.services)
            wants_before = scorer.needs.before
            before = _capture(job, scorer, backend, sandbox, Transcript()) if wants_before else None
        with attempt.timing("act"):
            attempt.acted = acted = act(job.agent, job.task, sandbox, job.timeout_sec)
        attempt.load_per_core = round(os.getloadavg()[0] / (os.cpu_count() or 1), 1)
        if acted.fault:
            attempt.fault, attempt.retryable = acted.fault.message, acted.fault.retryable
            evidence = Evidence(runtime=_runtime(job, sandbox), transcript=acted.transcript)
        else:
            with attempt.timing("capture"):
                evidence = _capture(job, scorer, backend, sandbox, acted.transcript, before)
        if not sandbox.alive:
            raise SandboxError("the sandbox died before its end state was recorded")
        with attempt.timing("store"):
            sandbox.kill()
            (folder / EVIDENCE_FILE).write_text(evidence.model_dump_json(), "utf-8")
            (folder / STREAM_FILE).write_text(acted.raw_stream, "utf-8")
            if not acted.fault:
                attempt.omitted = save_workspace(sandbox.workspace_on_host, job.eval.seed, folder)
            attempt.evidence = evidence
            stack.close()


def _install(job: Job, backend: Backend) -> SandboxSpec:
    assert job.cli_version is not None
    cli = install_cli(job.cli_version, backend.architecture, job.channel)
    agent = job.agent.install(job.task, backend.architecture)
    spec = replace(job.bare_spec, cli=cli, mounts=agent.mounts, path=agent.path)
    backend.prepare(spec)
    return spec


def _capture(
    job: Job,
    scorer: Scorer,
    backend: Backend,
    sandbox: Sandbox,
    transcript: Transcript,
    before: Evidence | None = None,
) -> Evidence:
    return capture(
        sandbox,
        needs=scorer.needs,
        workspace_on_host=sandbox.workspace_on_host,
        seed=job.eval.seed,
        runtime=_runtime(job, sandbox),
        transcript=transcript,
        cli_calls=[CliCall(**asdict(call)) for call in sandbox.cli_calls()],
        fresh_shell=lambda: backend.start(SandboxSpec()),
        probe=scorer.probe,
        before=before,
    )


def _runtime(job: Job, sandbox: Sandbox) -> Runtime:
    return Runtime(
        cli_version=job.cli_version,
        channel=job.channel,
        docker=job.stack.docker,
        session_started_ms=sandbox.started_ms,
        workspace=sandbox.workspace,
    )


def _activity(transcript: Transcript) -> Activity:
    return Activity(
        stop_reason=transcript.stop_reason,
        step_count=len(transcript.steps),
        tool_call_count=sum(step.type != "message" for step in transcript.steps),
        usage=transcript.usage,
        skills_loaded=transcript.skills_loaded,
    )
