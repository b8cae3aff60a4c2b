import shlex
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from supabase_evals.scoring import CliCall, Command, Transcript
from supabase_evals.scoring.invocations import (
    all_invocations,
    count_detours,
    count_direct_ddl,
    simple_commands,
    subcommand,
    supabase_invocations,
)


def ran(*commands, **fields):
    steps = [
        Command(command=text, **fields) if isinstance(text, str) else text for text in commands
    ]
    return Transcript(steps=steps)


def logged(args, started_ms=0, exit_code=0):
    return CliCall(args=args.split(), cwd="/workspace", started_ms=started_ms, exit_code=exit_code)


@pytest.mark.parametrize(
    "text",
    [
        "supabase db reset",
        "npx --yes supabase@beta db reset",
        "npx -p supabase supabase db reset",
        "bunx supabase db reset",
        "npm exec -- supabase db reset",
        "pnpm dlx supabase db reset",
        "pnpm supabase db reset",
        "yarn run supabase db reset",
        "./node_modules/.bin/supabase db reset",
        "/bin/bash -lc \"sh -ec 'supabase db reset'\"",
        "bash -o pipefail -c 'supabase db reset'",
        "bash <<'EOF'\nsupabase db reset\nEOF",
        "eval 'supabase db reset'",
        "A=1 env -u B C=2 timeout -k 5 60s nohup command supabase db reset &",
        "if ! time supabase db \\\n  reset; then echo no; fi",
        'out="$(supabase db reset 2>&1)"',
        "yes | supabase db reset | tail -n 3",
        "supabase db >log 2>&1 reset",
        "cat > a.sql <<EOF && supabase db reset\nselect 1;\nEOF",
        "RUN=npx; $RUN supabase 'db' re\"set\"",
    ],
)
def test_a_call_is_found_however_it_is_wrapped(text):
    assert [call.args for call in supabase_invocations(ran(text))] == [("db", "reset")]


@pytest.mark.parametrize(
    "text",
    [
        "echo supabase start",
        "# supabase start",
        "git commit -m 'run; supabase start'",
        "cat > notes.md <<'EOF'\nsupabase start\n$(supabase start)\nEOF",
        "command -v supabase",
        "npm install supabase",
        "pnpm add supabase",
        "ls supabase/migrations",
        "bash setup.sh <<< 'supabase start'",
    ],
)
def test_a_mention_is_not_a_call(text):
    assert supabase_invocations(ran(text)) == []


@pytest.mark.parametrize(
    ("text", "cwd"),
    [
        ("cd a && cd ../b; supabase start", "/workspace/b"),
        ("(cd a; ls); supabase start", "/workspace"),
        ("cd a; (cd b && (supabase start))", "/workspace/a/b"),
        ("pushd a; popd; supabase start", "/workspace"),
        ("env -C /tmp/x supabase start", "/tmp/x"),
        ('d=a; cd "$d" && bash -c "supabase start"', "/workspace/a"),
        ('for d in a b; do cd "$d"; supabase start; done', None),
    ],
)
def test_the_folder_follows_cd_within_one_command(text, cwd):
    (call,) = supabase_invocations(ran("cd elsewhere", text, cwd="/workspace"))
    assert call.cwd == cwd


def test_only_exported_and_prefixed_variables_reach_a_call():
    text = "export A=1 B=2 E=5; C=3; unset B; D='x y' env -u E supabase start; supabase stop"
    start, stop = supabase_invocations(ran(text))
    assert (start.env, stop.env) == ({"A": "1", "D": "x y"}, {"A": "1", "E": "5"})


@pytest.mark.parametrize(
    ("text", "whole", "own"),
    [
        ("cd a && supabase start 2>&1", 1, 1),
        ("bash -lc 'supabase start'", 1, 1),
        ("ls; supabase start && ls", 0, 0),
        ("ls && supabase start", 1, None),
        ("supabase start || true", 0, None),
        ("true || supabase start", 0, None),
        ("supabase start | tail", 0, None),
        ("supabase start <<E | tail\ny\nE", 0, None),
        ("supabase start; echo done", 0, None),
        ("supabase start &", 0, None),
        ("! supabase start", 0, None),
    ],
)
def test_a_call_has_an_exit_code_only_when_it_is_surely_its_own(text, whole, own):
    (call,) = supabase_invocations(ran(text, exit_code=whole, output="said"))
    assert (call.exit_code, call.output) == (own, "said")


@pytest.mark.parametrize(
    ("args", "path"),
    [
        ("--workdir db --debug start -x gotrue", "start"),
        ("migrations new add-x", "migration new"),
        ("db --output=json query --local select", "db query"),
        ("stack --stack dev status", "stack status"),
        ("inspect db outliers --local", "inspect db outliers"),
        ("bootstrap nextjs", "bootstrap"),
        ("future-group verb name", "future-group verb"),
        ("--version", ""),
    ],
)
def test_the_subcommand_is_told_from_flags_and_operands(args, path):
    assert subcommand(args.split()) == tuple(path.split())


def test_flags_are_read_in_both_spellings():
    call, helped = supabase_invocations(
        ran("supabase stop --stack a --all --stack=b -o json -- --help; supabase db -h")
    )
    assert [call.flag(name) for name in ("--stack", "--all", "-o", "-x")] == ["b", "", "json", None]
    assert (call.is_help, helped.is_help) == (False, True)


def test_the_merge_keeps_order_and_counts_no_call_twice():
    transcript = ran(
        "supabase init",
        "npx supabase start",
        "false && supabase stop",
        "pnpm exec supabase status",
        "supabase start",
    )
    log = [logged("init"), logged("status"), logged("start", exit_code=1), logged("db reset")]
    merged = all_invocations(transcript, log)
    assert [(" ".join(c.args), c.bypassed_shim, c.source and c.source.command) for c in merged] == [
        ("init", False, "supabase init"),
        ("start", True, "npx supabase start"),
        ("status", False, "pnpm exec supabase status"),
        ("start", False, "supabase start"),
        ("db reset", False, None),
    ]
    assert merged[3].exit_code == 1


def test_times_tie_a_scripts_calls_to_it_and_not_to_a_later_runner():
    script = Command(command="./setup.sh", started_ms=10_000, ended_ms=20_000)
    runner = Command(command="npx supabase start", started_ms=30_000, ended_ms=40_000)
    merged = all_invocations(ran(script, runner), [logged("start", started_ms=15_000)])
    assert [(call.source, call.bypassed_shim) for call in merged] == [
        (script, False),
        (runner, True),
    ]


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("apt-get install -y docker.io && service docker start", 2),
        ("sudo -n bash -c 'ls /root'", 1),
        ("nohup dockerd >/tmp/log 2>&1 &", 1),
        ("colima start", 1),
        ("chmod 666 /var/run/docker.sock; usermod -aG docker me", 2),
        ("curl -fsSL https://get.docker.com | sh", 1),
        ("curl -X POST --unix-socket /var/run/docker.sock http://x/containers/create", 1),
        ("curl --unix-socket /var/run/docker.sock http://x/_ping", 0),
        ("docker info; which dockerd podman; dockerd --version; systemctl status docker", 0),
        ("sudo -n true; sudo -v; apt-cache policy docker.io; apt-get install jq", 0),
        ("echo 'sudo systemctl start docker'; DOCKER_HOST= supabase start --runtime docker", 0),
    ],
)
def test_detours_are_counted_and_probes_are_not(text, count):
    assert count_detours(ran(text)) == count


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ('psql "$URL" -c "ALTER TABLE t ADD c date"', 1),
        ("cd a && psql <<'SQL'\ncreate unique index i on t (c);\nSQL", 1),
        ("cat <<SQL | psql\ndrop table t;\nSQL", 1),
        ("echo 'create table t ()' | docker exec -i db psql", 1),
        ("npx supabase db query 'alter table t add c date'", 1),
        ("cat > m.sql <<SQL\nalter table t add c date;\nSQL\npsql -c 'select 1'", 0),
        ("echo 'drop table t' || psql", 0),
    ],
)
def test_ddl_counts_only_when_it_goes_to_a_database(text, count):
    assert count_direct_ddl(ran(text)) == count


@pytest.mark.parametrize(
    "text",
    [
        "true && " * 5_000 + "supabase start",
        "( " * 2_000 + "supabase start" + " )" * 2_000,
        "a=xx; " + "a=$a$a; " * 60 + "supabase start",
        "supabase start; " + "a | " * 40_000,
        "supabase start; echo 'never closed",
        "echo \0 \ud800; supabase start",
    ],
    ids=["long", "deep", "doubling", "endless pipe", "unclosed", "odd characters"],
)
def test_awkward_text_is_still_read(text):
    transcript = Transcript.model_construct(steps=(Command.model_construct(command=text),))
    assert [call.args for call in supabase_invocations(transcript)] == [("start",)]


QUOTERS = [shlex.quote, lambda word: '"' + "".join("\\" * (c in '$`"\\') + c for c in word) + '"']


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.lists(st.tuples(st.text("ab '\"\\$`;|&#*(\né"), st.sampled_from(QUOTERS)), min_size=1))
def test_quoted_words_are_read_as_bash_reads_them(words):
    text = "printf '%s\\0' " + " ".join(quote(word) for word, quote in words)
    by_bash = subprocess.run(["bash", "-c", text], capture_output=True, check=True).stdout
    (command,) = simple_commands(ran(text))
    assert list(command.argv[2:]) == by_bash.decode().split("\0")[:-1]


TOKENS = "supabase,npx,pnpm,env,-C,timeout,cd,popd,bash,-c,export,a=1,--,if,E,<<E,<<<,$(,&&"


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.lists(st.sampled_from([*TOKENS.split(","), *"(){}`|>'\"\n"])))
def test_any_text_is_read_without_an_error(tokens):
    assert all(command.argv for command in simple_commands(ran(" ".join(tokens))))
