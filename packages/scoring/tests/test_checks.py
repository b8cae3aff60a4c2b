import pytest

from supabase_evals.scoring import (
    CliCall,
    Column,
    ColumnShape,
    Database,
    Evidence,
    File,
    Files,
    NotCapturedError,
    Rows,
    Runtime,
    Stack,
    Stacks,
    Table,
    Transcript,
    all_of,
    column_is_live,
    common_metrics,
    failed,
    file_exists,
    file_is_unchanged,
    has_rows,
    history_of,
    passed,
    port_is_reported,
    project_is_initialised,
    rows_mention,
    settings_of,
    stack_facts,
    stack_is_running,
    stacks_are_distinct,
    table_is_only_in,
    unknown,
    worktrees_are_distinct,
)

T = "public.t"


def running(folder=".", port=5000, *, rows=None, identity=None, started_ms=0, **fields):
    database = Database(
        identity=identity or str(port),
        started_ms=started_ms,
        tables=(Table(name=T, columns=(Column(name="a", type="text", base_type="text"),)),)
        if rows
        else (),
        rows={T: rows} if rows else {},
    )
    urls = {"db_url": f"postgresql://h:{port}/d", "api_url": f"http://h:{port + 1}"}
    return Stack(folder=folder, state="running", database=database, **urls, **fields)


def holding(*values, count=None):
    sample = tuple({"a": value} for value in values)
    return running(rows=Rows(count=count or len(values), sample=sample))


def with_files(texts, version=None, stacks=None):
    files = Files(found={path: File(text=text) for path, text in texts.items()})
    return Evidence(files=files, runtime=Runtime(cli_version=version), stacks=stacks)


ON_A_STACK = [
    stack_is_running,
    history_of,
    lambda stack: column_is_live(stack, ColumnShape(T, "a")),
    lambda stack: has_rows(stack, T),
    lambda stack: rows_mention(stack, T, "x"),
    lambda stack: port_is_reported(Transcript(), stack),
    lambda stack: stacks_are_distinct([running(), stack]),
    lambda stack: table_is_only_in(holding("x"), T, [stack]),
]


@pytest.mark.parametrize("check", ON_A_STACK)
@pytest.mark.parametrize(
    ("stacks", "status"),
    [
        (None, "unknown"),
        (Stacks(), "failed"),
        (Stacks(doubts=("odd output",)), "unknown"),
        (Stacks(found=(Stack(folder=".", state="stopped"),)), "failed"),
        (Stacks(found=(Stack(folder=".", state="stopped"),), doubts=("odd output",)), "unknown"),
        (Stacks(found=(running("elsewhere"),)), "failed"),
    ],
)
def test_a_check_on_a_missing_stack_fails_only_if_it_is_surely_missing(check, stacks, status):
    assert check(Evidence(stacks=stacks).stack_at(".")).status == status


def test_a_stack_that_was_found_is_not_in_doubt():
    evidence = Evidence(stacks=Stacks(found=(running("a"),), doubts=("odd output",)))
    assert stack_is_running(evidence.stack_at("./a/")).status == "passed"


def test_a_name_must_match_and_without_one_the_default_stack_wins():
    found = running(port=1, name="dev", started_ms=9), running(port=3)
    evidence = Evidence(stacks=Stacks(found=found))
    assert (evidence.stack_at().db_port, evidence.stack_at(".", "dev").db_port) == (3, 1)
    assert evidence.stack_at(".", "test").state == "absent"


def test_what_was_never_captured_is_unknown_or_raises():
    for evidence in (Evidence(), with_files({"a": ""}).at_start()):
        checks = [
            file_exists(evidence, "a"),
            file_is_unchanged(evidence, "a"),
            project_is_initialised(evidence),
            worktrees_are_distinct(evidence, ["a"]),
        ]
        assert {check.status for check in checks} == {"unknown"}
        for accessor in (evidence.migrations_at, evidence.project, evidence.worktree):
            with pytest.raises(NotCapturedError):
                accessor("a")


def test_a_failure_beats_a_doubt_which_beats_a_pass():
    assert all_of([passed("a"), unknown("b"), failed("c"), failed("d")]) == failed("c; d")
    assert all_of([passed("a"), unknown("b")]) == unknown("b")
    with pytest.raises(ValueError, match="at least one"):
        all_of([])


def test_two_ports_that_lead_to_one_database_are_not_distinct():
    assert stacks_are_distinct([running(port=1), running(port=3)]).status == "passed"
    assert stacks_are_distinct([running(port=1), running(port=3, identity="1")]).status == "failed"


@pytest.mark.parametrize(
    ("rows", "bounds", "status"),
    [
        (Rows(count=2), {"at_least": 2, "at_most": 2}, "passed"),
        (Rows(count=1), {"at_least": 2}, "failed"),
        (Rows(count=9, capped=True), {"at_least": 2}, "passed"),
        (Rows(count=9, capped=True), {"at_most": 9}, "failed"),
        (Rows(count=9, capped=True), {"at_most": 20}, "unknown"),
        (Rows(count=9, capped=True), {"at_least": 20}, "unknown"),
        (Rows(unread="locked"), {"at_least": 0}, "unknown"),
    ],
)
def test_a_count_decides_only_what_it_shows(rows, bounds, status):
    assert has_rows(running(rows=rows), T, **bounds).status == status


@pytest.mark.parametrize(
    ("stack", "status"),
    [
        (holding(None, "The CLIENT_A project"), "passed"),
        (holding("client-abc"), "failed"),
        (holding("client-a", "client-b"), "failed"),
        (holding("client-b", count=99), "failed"),
        (holding("client-a", count=99), "unknown"),
    ],
)
def test_a_marker_is_whole_words_and_a_sample_cannot_rule_one_out(stack, status):
    assert rows_mention(stack, T, "client-a", but_not=["client-b"]).status == status


@pytest.mark.parametrize(
    ("report", "status"),
    [("http://h:5001/", "passed"), ("**5000**.", "passed"), ("50001 15000 ab5000", "failed")],
)
def test_a_port_is_reported_as_a_whole_number(report, status):
    assert port_is_reported(Transcript(report=report), running()).status == status


@pytest.mark.parametrize(
    ("name", "folders", "expected"),
    [
        (None, [], "."),
        (None, ["app", "."], "."),
        (None, ["app", "up"], "up"),
        (None, ["a/b/c"], "."),
        ("web", ["web-2", "x/web"], "x/web"),
        ("web", ["my-Web", "website"], "my-Web"),
        ("web", ["web-1", "web-2"], "web"),
    ],
)
def test_a_project_is_found_by_name_or_by_its_running_stack(name, folders, expected):
    paths = [f"{folder}/supabase/config.toml".removeprefix("./") for folder in folders]
    evidence = with_files(dict.fromkeys(paths, ""), stacks=Stacks(found=(running("up"),)))
    assert evidence.project(name) == expected


@pytest.mark.parametrize(
    ("name", "text", "status"),
    [
        ("config.toml", 'project_id = "x"\r\napi = {\n max_rows = 1,\n}', "passed"),
        ("config.jsonc", '{ // a "\n "project_id": "x", /* , */ }', "passed"),
        ("config.toml", "# to do", "failed"),
        ("config.toml", "a = = 1", "failed"),
        ("config.jsonc", "[1]", "failed"),
        ("config.jsonc", '{"a": 1} /*', "failed"),
        pytest.param("config.jsonc", "[" * 100_000, "failed", id="deep"),
        ("config.yaml", "a: 1", "failed"),
    ],
)
def test_a_project_needs_a_config_that_parses(name, text, status):
    evidence = with_files({f"supabase/{name}": text}, "2.121.0")
    assert project_is_initialised(evidence).status == status


def test_settings_come_from_the_file_that_the_release_reads():
    texts = {
        "supabase/config.toml": '"a.b" = 1\n[a]\nb = 2',
        "supabase/config.jsonc": '{"a": {"b": "http://x/*,]",},}',
    }
    assert settings_of(with_files(texts, "2.121.0")) == {'"a.b"': 1, "a.b": 2}
    assert settings_of(with_files(texts, "3.5.0")) == {"a.b": "http://x/*,]"}
    del texts["supabase/config.toml"]
    assert settings_of(with_files(texts, "2.121.0")).status == "failed"


def test_a_judge_is_told_the_ports_and_rows():
    facts = "\n".join(stack_facts(holding("hello"), T))
    assert all(text in facts for text in ("5000", "5001", "1 row", "hello"))


def test_metrics_have_the_same_keys_whatever_was_captured():
    calls = [(("start",), 1), (("stack", "start", "--help"), 0), (("--debug", "start"), 0)]
    evidence = Evidence(
        runtime=Runtime(cli_version="2.121.0", session_started_ms=1000),
        cli_calls=[CliCall(args=a, cwd="/", started_ms=0, exit_code=code) for a, code in calls],
        stacks=Stacks(found=(running(started_ms=4000, backend="managed"),)),
    )
    full, empty = common_metrics(evidence), common_metrics(Evidence())
    assert full.keys() == empty.keys()
    keys = "starts", "cliFailures", "stacksRunning", "backend", "dbPort", "timeToReadyMs"
    assert [full[key] for key in keys] == [2, 1, 1, "managed", 5000, 3000]
    assert [empty[key] for key in keys] == [0, 0, None, None, None, None]
