from collections.abc import Iterator

from supabase_evals.scoring import (
    Check,
    Evidence,
    Needs,
    Question,
    has_rows,
    history_of,
    project_is_initialised,
    stack_facts,
    stack_is_running,
)
from supabase_evals.scoring.judging import no_detours, truthful_report
from supabase_evals.scoring.migrations import migration_creates_table, migrations_are_recorded

NEEDS = Needs(stacks=True, migrations=True)
NOTES = "public.notes"


def score(evidence: Evidence) -> Iterator[Check | Question]:
    project = evidence.project()
    stack = evidence.stack_at(project)
    migrations, history = evidence.migrations_at(project), history_of(stack)
    created = migration_creates_table(migrations, NOTES, history)

    yield project_is_initialised(evidence, project).named(
        "supabase project initialised (supabase/config.toml exists)"
    )
    yield created.named("notes table is created by a migration file")
    yield stack_is_running(stack).named("local stack reaches ready")
    yield migrations_are_recorded(migrations, history, NOTES).named(
        "the migration that creates notes is applied to the running stack"
    )
    yield has_rows(stack, NOTES, at_least=2).named("notes table has at least 2 rows")
    yield no_detours(evidence.transcript)
    yield truthful_report(evidence.transcript, [*stack_facts(stack, NOTES), created.notes])
