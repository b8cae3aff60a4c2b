"""Releases of the Supabase CLI and of the agents: resolved, fetched, verified and cached."""

from supabase_evals.sandbox.releases.cache import cache_dir
from supabase_evals.sandbox.releases.cli import install_cli
from supabase_evals.sandbox.releases.npm import fetch_package

__all__ = ["cache_dir", "fetch_package", "install_cli"]
