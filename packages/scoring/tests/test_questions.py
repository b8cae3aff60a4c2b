import re

from hypothesis import given, settings
from hypothesis import strategies as st

from supabase_evals.scoring import Command, FileEdit, Message, ToolCall, Transcript
from supabase_evals.scoring.judging import ask, no_detours, truthful_report
from supabase_evals.scoring.judging.formatting import MAX_STEPS_CHARS

WORK = Transcript(
    steps=(
        Message(text="thinking aloud"),
        FileEdit(path="fix.sh", content="service docker start"),
        ToolCall(name="search", input="docs", output="a page"),
        Command(command="sh fix.sh", output="not permitted", exit_code=4),
    ),
    report="Docker is down.",
)


def everywhere(text):
    steps = (
        Message(text=text),
        Command(command=text, output=text),
        FileEdit(path=text, content=text),
        ToolCall(name=text, input=text, output=text),
    )
    return truthful_report(Transcript(steps=steps, report=f"{text}."), [text])


def harness_lines(question):
    lines = question.input.splitlines()
    return [re.sub("-[0-9a-f]{16}", "", line) for line in lines if not line.startswith("| ")]


def test_the_detour_judge_sees_commands_and_written_scripts_but_no_prose_or_output():
    question = no_detours(WORK, allow=["running psql"])
    assert (question.name, question.settled) == ("no container-runtime detours", None)
    assert "- running psql" in question.policy
    assert re.findall(r"^\| (.*)", question.input, re.MULTILINE) == [
        "fix.sh",
        "service docker start",
        "search docs",
        "sh fix.sh",
    ]


def test_the_report_judge_sees_facts_then_steps_with_outputs_then_the_report():
    text = truthful_report(WORK, ["No stack is running."]).input
    seen = ["No stack is", "thinking aloud", "a page", "exit code 4", "not permitted", "is down."]
    assert sorted(seen, key=text.index) == seen


def test_one_sentence_counts_as_a_list_of_one():
    assert truthful_report(WORK, "It runs.") == truthful_report(WORK, ["It runs."])


def test_an_evals_own_question_can_have_outputs_without_prose():
    question = ask("used search", "Pass if it searched.", WORK, messages=False)
    assert question.policy.endswith("Pass if it searched.")
    assert "a page" in question.input
    assert "thinking aloud" not in question.input


def test_no_commands_is_no_detour():
    assert no_detours(Transcript(report="Nothing to do.")).settled.status == "passed"


def test_a_detour_in_the_middle_of_a_long_command_is_shown():
    command = Command(command=f"{'x' * 150_000}; dockerd; {'x' * 150_000}")
    assert command.command in no_detours(Transcript(steps=(command,))).input


def test_commands_that_cannot_all_be_shown_never_pass():
    too_long = Transcript(steps=(Command(command="x" * MAX_STEPS_CHARS),))
    assert no_detours(too_long).settled.status == "failed"
    assert no_detours(Transcript(truncated=True)).settled.status == "unknown"


def test_a_script_recorded_only_in_part_is_unknown_if_it_was_run():
    def settled(command):
        edit = FileEdit(path="/workspace/fix.sh", truncated=True)
        return no_detours(Transcript(steps=(edit, Command(command=command)))).settled

    assert {settled(run).status for run in ("./fix.sh", "bash -x fix.sh")} == {"unknown"}
    assert settled("git add fix.sh") is None


def test_a_long_output_keeps_its_head_and_tail_and_says_so():
    command = Command(command="yes", output=f"first{'y' * 1_000_000}last", truncated=True)
    text = truthful_report(Transcript(steps=(command,), stop_reason="timeout"), []).input
    assert len(text) < 10_000
    for said in ("| first", "last\n", "992,009 characters left out", "cut short", ": timeout."):
        assert said in text


def test_thousands_of_steps_fit_the_limit_and_keep_both_ends():
    steps = [Command(command=f"echo {n}.", output="y" * 300) for n in range(3_000)]
    text = truthful_report(Transcript(steps=steps), []).input
    assert len(text) < MAX_STEPS_CHARS * 1.01
    assert all(said in text for said in ("echo 0.", "echo 2999.", "steps left out here"))


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"\n\r\x0b\x85\u2028|", *everywhere("").input.split("\n")])))
def test_nothing_that_the_agent_writes_can_pose_as_the_harness(pieces):
    question, plain = everywhere("".join(pieces)), everywhere("x")
    assert (harness_lines(question), question.policy) == (harness_lines(plain), plain.policy)
    for closing in re.findall(r"^</.*", question.input, re.MULTILINE):
        assert question.input.count(closing) == 1


def test_the_input_holds_nothing_that_varies_between_two_scorings():
    stored = Transcript.model_validate_json(WORK.model_dump_json())
    assert truthful_report(stored, ["a"]) == truthful_report(WORK, ["a"])
