from tests.support.engine import engine, on_engine

__all__ = ["engine", "on_engine"]
