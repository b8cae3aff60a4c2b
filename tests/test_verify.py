"""`new` and `verify`: a scorer is only trusted once its solutions bear it out."""

import pytest


def test_a_new_eval_verifies_in_an_empty_folder(project):
    made = project.json("new", "resolve-cli-001-x", "--suite", "regression")
    assert made["path"] == "evals/regression/resolve-cli-001-x"
    assert "ok     resolve-cli-001-x: 1 right, 2 wrong" in project.cli("verify").stdout
    assert "exists already" in project.cli("new", "resolve-cli-001-x", status=2).stderr
    assert "no id" in project.cli("new", "../x", status=2).stderr


@pytest.mark.parametrize(
    ("wrong", "problem"),
    [
        ("\ufeff#!/bin/bash\r\n\r\n#FAILS:  Done  ex |\r\ntrue\r\n", None),
        ("true", '"done exists" failed, but must pass'),
        ("# fails: done\ntouch done", '"done exists" passed, but must fail'),
        ("# fails: done | dome exists\ntrue", 'starts no check. Did you mean "done exists"'),
        ("touch done", 'no solution fails "done exists"'),
    ],
)
def test_exactly_the_declared_checks_must_fail(project, wrong, problem):
    project.add_eval()
    project.write("evals/cli/tiny/solutions/other.sh", wrong)
    assert (problem or "ok ") in project.cli("verify", status=int(bool(problem))).stdout


def test_doing_nothing_must_fail(project):
    project.add_eval()
    project.write("evals/cli/tiny/local/done", "")
    project.write("evals/cli/tiny/solutions/removes.sh", "# fails: done\nrm done")
    [verified] = project.json("verify", status=1)
    problems = {each["name"]: each["problems"] for each in verified["solutions"]}
    assert problems == {"reference": [], "removes": [], "doing nothing": ["no check failed"]}


def test_a_crash_does_not_count_as_the_declared_failure(project):
    project.add_eval(scorer="def score(evidence):\n    raise KeyError")
    assert "is unknown" in project.cli("verify", status=1).stdout
