import os

import pytest

from supabase_evals.sandbox import calls
from supabase_evals.sandbox.calls import read_calls


def log(folder, *fields, name="1000-1"):
    (folder / name).write_text("".join(f"{field}\0" for field in ("d/workspace", *fields)))


def test_what_an_agent_leaves_in_the_log_folder_is_passed_over(tmp_path):
    log(tmp_path, "astart", "eLD_PRELOAD=x", "xnot a number", "t" + "9" * 5000)
    log(tmp_path, "aoutside", name="elsewhere")
    (tmp_path / "2000-1").symlink_to("elsewhere")
    os.mkfifo(tmp_path / "3000-1")
    (tmp_path / "4000-1").mkdir()
    (tmp_path / "5000-1").write_bytes(b"\xff\0\0")
    [call] = read_calls(tmp_path)
    assert (call.args, call.exit_code, call.duration_ms) == (("start",), None, None)
    assert not call.env


def test_a_huge_log_is_read_up_to_its_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(calls, "MAX_LOG_BYTES", 2 * calls.MAX_CALL_BYTES)
    for number in (3, 1, 2):
        log(tmp_path, *["a" * 1000] * 100, name=f"{number}000-1")
    assert [call.started_ms for call in read_calls(tmp_path)] == [1, 2]


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("link --password x --debug", "link --password [hidden] --debug"),
        ("secrets set A=x B=y", "secrets set A=[hidden] B=[hidden]"),
        ("--db-url=postgres://u:p@ss@h/d", "--db-url=postgres://u:[hidden]@h/d"),
        ("login sbp_0123456789abcdef0123", "login [hidden]"),
        ("db query a=b http://127.0.0.1:1/x", "db query a=b http://127.0.0.1:1/x"),
    ],
)
def test_secrets_are_hidden_and_nothing_else(tmp_path, typed, kept):
    log(tmp_path, *(f"a{word}" for word in typed.split()))
    assert " ".join(read_calls(tmp_path)[0].args) == kept
