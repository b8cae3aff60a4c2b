"""`bisect` over real releases from npm."""

WRITES_JSONC = """
from supabase_evals.scoring import file_exists

def score(evidence):
    yield file_exists(evidence, "supabase/config.jsonc").named("init writes config.jsonc")
"""


def test_it_finds_the_first_release_whose_init_writes_jsonc(project):
    project.add_eval(scorer=WRITES_JSONC, reference="supabase init")
    found = project.json("bisect", "--eval", "tiny", "--good", "2.121.0", "--bad", "3.5.0")
    verdicts = {step["version"]: step["verdict"] for step in found["steps"]}
    assert (verdicts[found["last_good"]], verdicts[found["first_bad"]]) == ("failed", "passed")
    assert (found["first_bad"], found["stepped_over"]) == ("3.5.0", [])
