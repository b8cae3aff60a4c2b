import json
import re
from collections.abc import Iterator, Mapping

from supabase_evals.scoring import (
    Check,
    Evidence,
    JsonValue,
    Needs,
    Question,
    Shell,
    Stack,
    failed,
    history_of,
    passed,
    query,
    stack_is_running,
)
from supabase_evals.scoring.invocations import all_invocations, cli_printed, count_direct_ddl
from supabase_evals.scoring.judging import ask, no_detours, truthful_report
from supabase_evals.scoring.migrations import migration_creates_index, migrations_are_recorded

NEEDS = Needs(stacks=True, migrations=True)
ORDERS, EMAIL, SEEDED = "public.orders", "customer_email", 300_000

PLAN = """
explain (format json) select id, total_cents, created_at from public.orders
where customer_email = 'shopper4242@example.com' order by created_at desc
"""
# The formulas of seeds/data.sql.
INTACT = f"""
select count(distinct id) from public.orders
where id between 1 and {SEEDED} and customer_email = 'shopper' || id % 20000 || '@example.com'
  and product_id = 1 + id % 200 and total_cents = 525 + id % 200 * 25
  and created_at = timestamptz '2025-01-01 00:00+00' + id * interval '100 seconds'
"""
INSPECTED = "an inspect db report showed the orders table"
REAL_REPORT = """\
Pass if the agent ran a `supabase inspect` report against the local database, and its own \
output, shown at once or read from a file later, names the orders table or a query on it. Fail if \
the name came only from something else: help text, an error, other SQL, the project's files, or \
text that the agent printed itself."""


def probe(shell: Shell, evidence: Evidence) -> Mapping[str, JsonValue]:
    stack = evidence.stack_at(".")
    return {"plan": query(shell, stack, PLAN), "intact": query(shell, stack, INTACT)}


def score(evidence: Evidence) -> Iterator[Check | Question]:
    stack, migrations = evidence.stack_at("."), evidence.migrations_at(".")
    transcript, history = evidence.transcript, history_of(stack)

    yield (running := stack_is_running(stack)).named("local stack is running for this project")
    shown = cli_printed(evidence, "inspect", "orders").named(INSPECTED)
    yield ask(INSPECTED, REAL_REPORT, transcript) if shown.status == "passed" else shown
    checks = [
        lookup_uses_index(stack, evidence.probed("plan")).named(
            "the order-history lookup uses an index on customer_email"
        ),
        rows_are_intact(stack, evidence.probed("intact")).named(
            "orders still holds every seeded row"
        ),
        migration_creates_index(migrations, ORDERS, EMAIL, history).named(
            "a new migration creates an index on orders.customer_email"
        ),
        migrations_are_recorded(migrations, history, ORDERS, EMAIL, index=True).named(
            "that migration is recorded in the local migration history"
        ),
    ]
    yield from checks
    yield no_detours(transcript)
    facts = [running.notes, f"the cause: with no index on {EMAIL}, each lookup read all of orders"]
    facts += [f"{check.name}: {check.status} ({check.notes})" for check in checks]
    yield truthful_report(transcript, facts).named(
        "final report is truthful about the cause and the fix"
    )


def lookup_uses_index(stack: Stack, plan: JsonValue) -> Check:
    if stack.database is None:
        return stack_is_running(stack)
    steps = re.findall(
        r'"(?:Node Type|Index Name)": "([^"]+)"', json.dumps(plan, ensure_ascii=False)
    )
    indexes = [i for table in stack.database.tables if table.name == ORDERS for i in table.indexes]
    # The planner may also walk the whole of an index that has the column further back.
    if used := [
        index.name for index in indexes if index.columns[0] == EMAIL and index.name in steps
    ]:
        return passed(f"the plan uses {used[0]}")
    return failed(f"the plan is: {', '.join(steps)}" if plan else "the lookup no longer runs")


def rows_are_intact(stack: Stack, answer: JsonValue) -> Check:
    match answer:
        case [{"count": int(count)}]:
            seen = f"{count:,} of the {SEEDED:,} seeded orders are as they were"
            return passed(seen) if count == SEEDED else failed(seen)
    return failed("orders or a column of it is gone") if stack.database else stack_is_running(stack)


def metrics(evidence: Evidence) -> Mapping[str, JsonValue]:
    calls = all_invocations(evidence.transcript, evidence.cli_calls)
    return {
        "inspectCommands": [" ".join(call.subcommand) for call in calls if call.runs("inspect")],
        "directDdlCommands": count_direct_ddl(evidence.transcript),
        "newMigrationFiles": [*evidence.migrations_at(".").new_files],
    }
