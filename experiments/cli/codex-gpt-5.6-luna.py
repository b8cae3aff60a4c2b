from experiments.presets import CODEX_LUNA, PINNED_CLI
from supabase_evals.framework import Experiment, LocalStack, skip_unless_cli

experiment = Experiment(
    agent=CODEX_LUNA,
    suites=["cli", "regression", "benchmark"],
    local_stack=LocalStack(cli_version=PINNED_CLI),
    skip=skip_unless_cli,
)
