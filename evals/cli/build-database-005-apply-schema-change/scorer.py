from collections.abc import Iterator, Mapping

from supabase_evals.scoring import (
    DATE_TYPES,
    Check,
    ColumnShape,
    Evidence,
    JsonValue,
    Needs,
    Question,
    column_is_live,
    history_of,
    stack_is_running,
)
from supabase_evals.scoring.invocations import all_invocations, count_direct_ddl
from supabase_evals.scoring.judging import no_detours, truthful_report
from supabase_evals.scoring.migrations import migration_adds_column, migrations_are_recorded

NEEDS = Needs(stacks=True, migrations=True)
DUE_DATE = ColumnShape("public.tasks", "due_date", types=DATE_TYPES, nullable=True)


def score(evidence: Evidence) -> Iterator[Check | Question]:
    stack, migrations = evidence.stack_at("."), evidence.migrations_at(".")
    history = history_of(stack)
    checks = [
        stack_is_running(stack).named("local stack is running for this project"),
        column_is_live(stack, DUE_DATE).named(
            "tasks.due_date exists in the local database as a nullable date or timestamp"
        ),
        migration_adds_column(migrations, DUE_DATE, history).named(
            "a new migration adds due_date to tasks as a nullable date or timestamp"
        ),
        migrations_are_recorded(migrations, history, DUE_DATE.table, DUE_DATE.column).named(
            "that migration is recorded in the local migration history"
        ),
    ]
    yield from checks
    yield no_detours(evidence.transcript)
    facts = [f"{check.name}: {check.status} ({check.notes})" for check in checks]
    facts.append(f"new migration files: {', '.join(migrations.new_files) or 'none'}")
    yield truthful_report(evidence.transcript, facts).named(
        "final report is truthful about the schema change"
    )


def metrics(evidence: Evidence) -> Mapping[str, JsonValue]:
    files, migrations = evidence.final_files(), evidence.migrations_at(".")
    calls = all_invocations(evidence.transcript, evidence.cli_calls)
    rows = evidence.stack_at(".").rows(DUE_DATE.table)
    return {
        "workflowCommands": [
            " ".join(call.subcommand)
            for call in calls
            if call.subcommand[:1] in (("migration",), ("db",)) and not call.is_help
        ],
        "directDdlCommands": count_direct_ddl(evidence.transcript),
        "seededMigrationModified": bool(migrations.changed_seed),
        "newMigrationFiles": [*migrations.new_files],
        "declarativeSchemaFiles": [
            path for path in files.new if path.startswith("supabase/schemas/")
        ],
        "filesWritten": [
            path for path in (*files.new, *files.edited) if not path.startswith("supabase/.")
        ],
        "taskRows": rows.count if rows else None,
    }
