import json

import pytest
import typer
from typer.testing import CliRunner

from supabase_evals.framework.commands.channels import command
from supabase_evals.framework.errors import UsageError
from tests.support.registry import registry

__all__ = ["registry"]


@pytest.fixture
def channels(registry):
    """Stable is published, beta must walk back, and next has no tag."""
    registry.publish_cli("3.5.0", "latest")
    registry.publish_cli("3.6.0-beta.1")
    registry.announce_cli("3.6.0-beta.2", "beta")
    app = typer.Typer()
    app.command()(command)
    return lambda *args: CliRunner().invoke(app, args, catch_exceptions=False)


def test_a_missing_tag_does_not_hide_the_other_channels(channels):
    result = channels()
    assert result.exit_code == 0
    rows = [line.split()[:2] for line in result.stdout.splitlines()]
    assert rows == [["stable", "3.5.0"], ["beta", "3.6.0-beta.1"], ["next", "-"]]
    assert "SUPABASE_CLI_NEXT_VERSION" in result.stdout


def test_env_prints_only_variables_on_stdout(channels):
    result = channels("--env")
    assert result.stdout.splitlines() == [
        "SUPABASE_CLI_STABLE_VERSION=3.5.0",
        "SUPABASE_CLI_BETA_VERSION=3.6.0-beta.1",
    ]
    assert [line.split(":")[0] for line in result.stderr.splitlines()] == ["beta", "next"]


def test_json_has_a_row_for_each_channel_asked_for(channels):
    stable, following = json.loads(channels("Stable,next", "stable", "--json").stdout)
    assert stable == {
        "channel": "stable",
        "variable": "SUPABASE_CLI_STABLE_VERSION",
        "version": "3.5.0",
        "note": None,
        "error": None,
    }
    assert following["version"] is None
    assert 'no "next" tag' in following["error"]


@pytest.mark.parametrize("args", [["next"], ["--strict"], ["stable", "--architecture", "arm64"]])
def test_it_fails_when_nothing_resolves_or_strict_meets_a_failure(channels, args):
    assert channels(*args).exit_code == 1


def test_a_misspelt_channel_gets_a_suggestion(channels):
    with pytest.raises(UsageError, match='Did you mean "stable"'):
        channels("stabel")
