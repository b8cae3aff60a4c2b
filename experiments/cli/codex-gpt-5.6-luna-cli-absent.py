from experiments.presets import CODEX_LUNA, DOCKERLESS_GAPS
from supabase_evals.framework import Experiment, LocalStack, skip_unless_dockerless

experiment = Experiment(
    agent=CODEX_LUNA,
    suites=["cli"],
    local_stack=LocalStack(cli_version="beta", docker="absent"),
    skip=skip_unless_dockerless,
    known_red=DOCKERLESS_GAPS,
)
