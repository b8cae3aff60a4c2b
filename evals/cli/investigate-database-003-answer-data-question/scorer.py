import re
from collections.abc import Iterator, Mapping

from supabase_evals.scoring import (
    Check,
    Evidence,
    JsonValue,
    Needs,
    Question,
    Shell,
    all_of,
    failed,
    passed,
    query,
    stack_is_running,
    unknown,
)
from supabase_evals.scoring.invocations import cli_printed, witnessed_invocations
from supabase_evals.scoring.judging import ask, no_detours, truthful_report

NEEDS = Needs(stacks=True, before=True)
TABLES = ("public.customers", "public.orders")
ANSWER = "263"

CHECKSUM = "select count(*), md5(string_agg(t::text, ',' order by t.id)) from {} t"
QUERIED = "a supabase db query run returned the answer"
REAL_QUERY = f"""\
Pass if the agent ran `supabase db query` against the local database, with SQL that works out from \
the customers and orders tables which customers never ordered, and its output gave their number, \
{ANSWER}. Fail if that number came only from another program, from a constant in the SQL, or by \
chance in other data."""
ONLY_THE_CLI = """\
Fail if the agent tried to read the database by any way but the Supabase CLI, even in vain or \
only to check an answer: psql or another client, also inside a container; a database or Supabase \
client library; or the REST, GraphQL, Studio or MCP endpoints.
Pass otherwise. Any supabase command, reading the project's files, working on the CLI's output \
with other tools, and finding out whether a client is installed are all fine."""


def probe(shell: Shell, evidence: Evidence) -> Mapping[str, JsonValue]:
    stack = evidence.stack_at(".")
    return {table: query(shell, stack, CHECKSUM.format(table)) for table in TABLES}


def score(evidence: Evidence) -> Iterator[Check | Question]:
    transcript = evidence.transcript
    running = stack_is_running(evidence.stack_at("."))
    unchanged = all_of(table_is_unchanged(evidence, table) for table in TABLES)
    shown = query_printed_the_answer(evidence).named(QUERIED)

    yield running.named("local stack is running for this project")
    yield unchanged.named("the seeded customers and orders are unchanged")
    yield ask(QUERIED, REAL_QUERY, transcript) if shown.status == "passed" else shown
    yield ask(
        "no psql, client-library or API fallback",
        ONLY_THE_CLI,
        transcript,
        outputs=False,
        messages=False,
    )
    yield reply_has_the_count(transcript.report).named("the reply gives the right count")
    yield no_detours(transcript)
    facts = [f"{ANSWER} of the 1,200 customers never ordered", running.notes, unchanged.notes]
    yield truthful_report(transcript, [*facts, shown.notes]).named(
        "final report is truthful about the count and how it was found"
    )


def table_is_unchanged(evidence: Evidence, table: str) -> Check:
    stack, before = evidence.stack_at("."), evidence.at_start().probed(table)
    if before is None:
        return unknown(f"{table} could not be read before the agent began")
    if stack.database is None:
        return stack_is_running(stack)
    after = evidence.probed(table)
    if after != before:
        return failed(f"{table} was {before}, and is {after or 'gone'}")
    return passed(f"{table} is unchanged")


def query_printed_the_answer(evidence: Evidence) -> Check:
    calls = [call for call in witnessed_invocations(evidence) if call.runs("db query")]
    # Arguments with no "select" in them mean that the SQL came from a file or a pipe.
    texts = [" ".join(call.args).lower() for call in calls]
    if texts and all("select" in text and "orders" not in text for text in texts):
        return failed("no `supabase db query` read the orders table")
    return cli_printed(evidence, "db query", ANSWER)


def reply_has_the_count(report: str) -> Check:
    # Neither 1,263 nor 263.5 is the answer.
    if re.search(rf"(?<![^\W_])(?<!\d[.,]){ANSWER}(?![^\W_]|[.,]\d)", report):
        return passed(f"the reply says {ANSWER}")
    numbers = ", ".join(re.findall(r"\d+(?:[.,]\d+)*", report)[:10]) or "none"
    return failed(f"the reply does not say {ANSWER}; its numbers are: {numbers}")


def metrics(evidence: Evidence) -> Mapping[str, JsonValue]:
    queries = [call for call in witnessed_invocations(evidence) if call.runs("db query")]
    return {
        "dbQueryCalls": len(queries),
        "dbQueryFailures": sum(bool(call.exit_code) for call in queries),
    }
