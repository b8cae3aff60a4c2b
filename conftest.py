"""No test can spend money or reach the developer's Docker engine."""

import os

for name in list(os.environ):
    if name.endswith(("_API_KEY", "_BASE_URL")) or name.startswith(
        ("SUPABASE_CLI_", "BRAINTRUST_")
    ):
        del os.environ[name]
os.environ["SUPABASE_EVALS_ENV_FILE"] = os.devnull
os.environ["DOCKER_HOST"] = "unix:///nonexistent/docker.sock"
