import pytest

from supabase_evals.sandbox import EmbeddedBackend, SandboxSpec
from supabase_evals.scoring import Needs, text_of, worktrees_are_distinct
from tests.support.captures import captured, stage

REPOSITORY = "git init -q -b main app; cd app; git commit -q --allow-empty -m first\n"


def after(script, **spec):
    with EmbeddedBackend().start(SandboxSpec(**spec)) as sandbox:
        stage(sandbox, script)
        return captured(sandbox, Needs(worktrees=True))


@pytest.mark.parametrize(
    ("second", "status", "note"),
    [
        ("git worktree add ../b", "passed", "a is on a, b is on b"),
        ("git worktree add '/tmp/my app-b' -b x", "passed", "/tmp/my app-b is on x"),
        ("git worktree add ../bb", "failed", "no worktree b"),
        ("mkdir ../b; git branch b", "failed", "no worktree b"),
        ("git clone . ../b; git -C ../b switch -c b", "failed", "separate repositories"),
        ("git worktree add ../b; rm -r ../b; git clone . ../b", "failed", "separate repositories"),
        ("git worktree add b; rm b/.git", "failed", "no worktree b"),
        ("git worktree add --detach ../b", "failed", "b is on no branch"),
        ("git worktree add -f ../b a", "failed", "a is on a, b is on a"),
    ],
)
def test_only_live_worktrees_of_one_repository_count(second, status, note):
    check = worktrees_are_distinct(after(f"{REPOSITORY}git worktree add ../a; {second}"), "ab")
    assert check.status == status
    assert note in check.notes


def test_a_bare_repository_has_worktrees_too():
    script = (
        "git clone --bare . ../b.git; cd ../b.git; git worktree add /tmp/a; git worktree add /tmp/b"
    )
    assert worktrees_are_distinct(after(REPOSITORY + script), "ab").status == "passed"


def test_a_worktree_outside_is_read_by_the_same_rules():
    evidence = after(
        REPOSITORY + "git worktree add /tmp/a; mkdir -p /tmp/a/api/supabase/migrations\n"
        "cd /tmp/a/api/supabase; printf 'é' > config.toml; cd migrations; ln -s ../config.toml 1\n"
        "ln -s /etc/passwd 2; mkfifo 3; truncate -s 9M 4; touch 5"
    )
    assert evidence.project(under=evidence.worktree("a").folder) == "/tmp/a/api"
    texts = [text_of(evidence, f"/tmp/a/api/supabase/migrations/{name}") for name in "12345"]
    assert (texts[0], texts[4]) == ("é", "")
    for check, reason in zip(
        texts[1:4], ["out of the tree", "plain file", "one file"], strict=True
    ):
        assert check.status == "failed"
        assert reason in check.notes


def test_without_git_it_is_unknown():
    with EmbeddedBackend().start(SandboxSpec()) as sandbox:
        stage(sandbox, "mkdir /tmp/bin; ln -s /usr/bin/{bash,find,realpath} /tmp/bin")

        class NoGit:
            workspace, workspace_on_host = sandbox.workspace, sandbox.workspace_on_host

            def run(self, argv, **options):
                return sandbox.run(["env", "PATH=/tmp/bin", *argv], **options)

        check = worktrees_are_distinct(captured(NoGit(), Needs(worktrees=True)), "ab")
    assert check.status == "unknown"
    assert "git: not found" in check.notes
