"""Sandboxes made of Linux namespaces, with bubblewrap. They need no engine."""

from supabase_evals.sandbox.embedded.backend import EmbeddedBackend

__all__ = ["EmbeddedBackend"]
