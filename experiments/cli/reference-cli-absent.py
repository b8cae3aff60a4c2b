from experiments.presets import REFERENCE_CLI
from supabase_evals.framework import Experiment, LocalStack, Reference, skip_unless_dockerless

experiment = Experiment(
    agent=Reference(),
    suites=["cli"],
    local_stack=LocalStack(cli_version=REFERENCE_CLI, docker="absent"),
    skip=skip_unless_dockerless,
)
