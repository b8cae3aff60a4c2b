from experiments.presets import CODEX_LUNA
from supabase_evals.framework import Experiment, LocalStack, skip_unless_cli

experiment = Experiment(
    agent=CODEX_LUNA,
    suites=["cli"],
    local_stack=LocalStack(cli_version="stable"),
    skip=skip_unless_cli,
)
