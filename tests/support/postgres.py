"""One real Postgres for many replays, each in a database of its own."""

from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import count

import psycopg
import pytest

from supabase_evals.sandbox import EmbeddedBackend, SandboxSpec
from supabase_evals.scoring.migrations import migration_files
from supabase_evals.scoring.migrations.postgres.cluster import start_cluster
from supabase_evals.scoring.migrations.postgres.run import apply_files


def fresh_shell():
    return EmbeddedBackend().start(SandboxSpec())


def named(*texts):
    """Migration files by name, in this order."""
    return {f"2026020100{n:04}_step.sql": text.encode() for n, text in enumerate(texts, 1)}


class Postgres:
    def __init__(self, cluster):
        self._cluster = cluster
        self._logins = [
            (session.info.dsn, session.info.password)
            for session in (cluster.migrator, cluster.observer)
        ]
        self._numbers = count()
        cluster.migrator.close()

    @contextmanager
    def cluster(self):
        """As a replay finds it, without the second that a new cluster costs."""
        name, admin = f"replay_{next(self._numbers)}", self._cluster.observer
        admin.execute(f"create database {name} template postgres owner postgres strategy file_copy")
        migrator, observer = (
            psycopg.connect(dsn, password=password, dbname=name, autocommit=True)
            for dsn, password in self._logins
        )
        with closing(migrator), closing(observer):
            yield replace(self._cluster, migrator=migrator, observer=observer)
        admin.execute(f"drop database {name} with (force)")

    def replay(self, entries, *, catalogs=50, whole_files=False, file_limit_sec=60):
        with self.cluster() as cluster:
            return apply_files(
                cluster,
                migration_files(entries),
                catalogs=catalogs,
                whole_files=whole_files,
                file_limit_sec=file_limit_sec,
            )


@pytest.fixture(scope="module")
def postgres():
    with fresh_shell() as shell, start_cluster(shell) as cluster:
        yield Postgres(cluster)
