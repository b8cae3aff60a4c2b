# ruff: noqa: E501, F811
"""Whatever the fold claims, a real Postgres must agree."""

import os
from random import Random

import psycopg
import pytest

from supabase_evals.scoring.catalog import read_catalog
from supabase_evals.scoring.migrations import MigrationFile, fold, migration_files
from supabase_evals.scoring.migrations.static.types import is_free
from tests.support.ddl import expand, garbled
from tests.support.postgres import named, postgres  # noqa: F401

SEQUENCES = int(os.environ.get("FOLD_SEQUENCES", "12"))
FIRST_SEED = int(os.environ.get("FOLD_SEED", "0"))


def only_tables(tables):
    return sorted((table for table in tables if table.kind == "table"), key=lambda t: t.name)


def grow(session, random):
    """Tries 150 statements, and keeps each one that the fold and Postgres both accept."""
    kept = []
    for _ in range(150):
        is_ddl = random.random() < 0.85
        statement = expand("ddl" if is_ddl else "other", random)
        if is_ddl and random.random() < 0.15:
            statement = garbled(statement, random)
        sql = ";\n".join([*kept, statement])
        folded = fold([MigrationFile(name="1_a.sql", sql=sql)])
        if folded.ok is None:
            continue
        try:
            with session.transaction():
                session.execute(statement)
        except psycopg.Error as error:
            if folded.ok and is_ddl:
                pytest.fail(f"{sql}\n-- accepted, but: {error}")
            continue
        assert folded.ok, f"{sql}\n-- applies, but: {folded.reason}"
        assert list(folded.tables) == only_tables(read_catalog(session)), sql
        kept.append(statement)
    return kept


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + SEQUENCES))
def test_random_ddl_finds_no_disagreement(postgres, seed):
    with postgres.cluster() as cluster:
        assert len(grow(cluster.migrator, Random(seed))) >= 5


def test_no_built_in_type_or_keyword_is_taken_for_a_free_name(postgres):
    with postgres.cluster() as cluster:
        rows = cluster.observer.execute(
            "select typname::text from pg_type where typnamespace = 'pg_catalog'::regnamespace "
            "union select word from pg_get_keywords() where catcode <> 'U'"
        )
        assert [name for (name,) in rows if is_free(name)] == []


TASKS = "create table t (id int primary key, title text not null, due date)"

DECIDED = [
    "alter table t add a date array, add b date array not null, add exclude int, add index int",
    'alter table t add "A" "char", add B char, add É bit, add d interval minute to second(2)',
    "alter table t add a numeric(4), add b float(25), add c timetz(9), add d int[2][], add e _uuid",
    f"alter table t add {'x' * 70} serial unique; create index on t ({'x' * 63}, due)",
    f"create table {'é' * 40} (a int)",
    "alter table t * add a text collate \"C\" default 'x', enable row level security",
    "alter table t add due text, drop due",
    "alter table t add column if not exists due text not null",
    "alter table t alter due type text, alter title drop not null, alter due set not null",
    "alter table t rename to u; create table t (id int primary key)",
    "create table u (a int unique, primary key (a))",
    "create temp table t (a int); alter table t add b int",
    "create schema a; create schema b; create table a.t (x int); drop schema a, b cascade",
    "create schema postgres; create table t (a int); alter table t add b int",
    "create schema a; begin; set local search_path = a; create table t (); commit; create table u ()",
    "start transaction; drop table t; abort; alter table t add a int",
    "begin; savepoint a; drop table t; savepoint b; rollback to a; release a; commit",
    "create table u (t int references t); drop table t cascade",
    "create view v as select due from t; alter table t drop due cascade",
    "create type type as enum ('a'); alter table t add a type; alter type type rename to \"K\"",
    "create domain day date not null; alter table t add a day, add b day[]",
    "create unique index i on t (due); alter table t drop constraint t_pkey, add primary key using index i",
    "create function f() returns void language sql as 'drop table t'",
    "create index concurrently on t (due)",
    "insert into t values (1, 'a'); alter table t add a date, add b int not null default 0",
]

# Each either does not apply, or does something other than it seems to.
TREACHEROUS = [
    "alter table t add a datetime",
    "alter table t add a timestamp_ntz",
    "alter table t add a date after title",
    "alter table t add a date,",
    "create table u (a int,)",
    "alter table t add a date null not null",
    "alter table t add a date default 'tomorow'",
    "alter table t add a varchar(2) default 'abc'",
    "alter table t add a int check (nosuch > 0)",
    "alter table t add a int check (a !=-1)",
    "alter table t add a text references t",
    "alter table t add a date generated always as (now()) stored",
    "alter table t rename to t",
    "alter table postgres.public.t add a date",
    "create index on t (length(title))",
    "comment on table t is 'x' alter table t add a date",
    "grant all on t to anon create unique index on t (due)",
    "create temp table date (); alter table t add a date",
    "select E'a'\n'\\'; alter table t add a date; --'",
    "select 'a'\n'\\'; alter table t add a date; --'",
    "/*/**/*/ alter table t add a date; -- */",
    "/* /* */*/ alter table t add a date",
    "/*/* */ alter table t add a date; -- */",
    "{# alter table t add a date; #} select 1",
    "alter table t add a\u00a0date",
    "alter table t add a\u00a0b date",
    "select $é$; alter table t add a date; $é$",
    "select $☃$; alter table t add a date; $☃$",
    "select 1 as insert into u",
    "with a as (select 1) (select 1 into u)",
    "create domain date as text; alter table t add a public.date",
    "create function f() returns void language sql as 'dr'\n'op table t'; select f()",
    "create function f() returns void language sql as E'\\x64rop table t'; select f()",
    "create function f() returns void language sql as 'select 1 into u'; select f()",
    """create function f() returns trigger language plpgsql as 'begin create table u (); return null; end';
    create trigger g after insert on t execute function f(); insert into t values (1, 'a')""",
    "create schema a; select 1, set_config('search_path', 'a', false); create table u ()",
    "create schema a; create view v as select set_config('search_path', 'a', false); select * from v; create table u ()",
    "revoke all on schema public from postgres; create table u ()",
    "set standard_conforming_strings = off",
    "create table u () inherits (t); alter table t add a date",
    "alter table t add a int generated always as (id + 1) stored; alter table t drop id cascade",
    "create domain d as date; alter table t add a date generated always as (due::d) stored; drop type d cascade",
    "create temp table t () on commit drop; commit; alter table t add a date",
    "create view v as select * from t; alter table t alter due type text",
    "create policy p on t using (due is null); alter table t drop due",
    "insert into t values (1, 'a'); alter table t alter due set not null",
    "begin; alter table t add a date",
    "savepoint a; alter table t add a date",
]


@pytest.mark.parametrize("sql", DECIDED + TREACHEROUS)
def test_the_fold_agrees_or_abstains(postgres, sql):
    entries = named(TASKS, sql)
    folded = fold(migration_files(entries))
    assert folded.ok or sql in TREACHEROUS, folded.reason
    if folded.ok is not None:
        replayed = postgres.replay(entries, catalogs=1)
        assert folded.ok == replayed.ok, replayed.reason
        assert not folded.ok or list(folded.tables) == only_tables(replayed.tables)
