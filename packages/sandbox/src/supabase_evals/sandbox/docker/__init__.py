"""Sandboxes that are containers on a Docker engine."""

from supabase_evals.sandbox.docker.backend import DockerBackend
from supabase_evals.sandbox.docker.engine import engine_answers

__all__ = ["DockerBackend", "engine_answers"]
