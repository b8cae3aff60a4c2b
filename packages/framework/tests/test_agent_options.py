import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from supabase_evals.framework import Codex, McpServer, OpenCode, Task
from supabase_evals.framework.errors import DefinitionError

TASK = Task("Do it.", Path("evals/cli/x"))


@pytest.fixture
def skills(tmp_path):
    for name in ("supabase", "postgres"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "SKILL.md").write_text(name)
    return [tmp_path / "supabase", tmp_path / "postgres"]


def test_an_evals_skills_pick_among_the_agents(skills):
    agent = Codex("m", skills=skills)

    def chosen(names):
        return agent.identity(Task("", TASK.eval_dir, names)).skills

    assert chosen(None) == ("supabase", "postgres")
    assert chosen(("postgres",)) == ("postgres",)
    assert chosen(()) == ()
    with pytest.raises(DefinitionError, match=r'PROMPT\.md.*"postgre".*Did you mean "postgres"'):
        chosen(("postgre",))


def test_the_identity_follows_skills_files_and_mcp_servers(skills):
    before = Codex("m", skills=skills).identity(TASK)
    (skills[0] / "notes.md").write_text("more")
    edited = Codex("m", skills=skills).identity(TASK)
    served = Codex("m", skills=skills, mcp_servers=[McpServer("docs", "node")]).identity(TASK)

    assert len({before.digest, edited.digest, served.digest}) == 3


def test_one_value_counts_as_a_list_and_agents_survive_pickling(skills):
    server = McpServer("docs", "node", "server.js")
    agent = Codex("m", skills=str(skills[0]), mcp_servers=server)

    assert pickle.loads(pickle.dumps(agent)) == Codex("m", None, skills[:1], [server])
    assert server.args == ("server.js",)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: Codex("m", skills=["missing"]), "a folder with a SKILL.md"),
        (lambda: Codex("m", skills=["a/x", "b/x"]), 'two skills are named "x"'),
        (lambda: Codex("m", mcp_servers=[McpServer("a b", "c")]), "may hold only"),
        (lambda: Codex("m", mcp_servers=[McpServer("a", "c", files="missing")]), "do not exist"),
        (lambda: OpenCode("claude-sonnet-5-5"), "anthropic/NAME"),
    ],
)
def test_a_bad_option_says_what_is_wrong(build, cause):
    with pytest.raises(DefinitionError, match=cause):
        build().identity(TASK)


def test_planning_with_an_agent_loads_no_heavy_library():
    script = """
import sys
from supabase_evals.framework import ClaudeCode, Codex, Nothing, OpenCode, Task
for agent in Codex("m"), ClaudeCode("m"), OpenCode("openai/m"), Nothing():
    agent.identity(Task("", None))
print(sorted({"supabase_evals.scoring", "httpx", "tree_sitter"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
