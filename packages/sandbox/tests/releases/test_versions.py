import random

import pytest

from supabase_evals.sandbox.releases import published_versions, version_key

# The prereleases of 1.0.0 are the example of precedence in the SemVer 2.0.0 specification.
IN_ORDER = [
    *("1.0.0-alpha", "1.0.0-alpha.1", "1.0.0-alpha.beta", "1.0.0-beta", "1.0.0-beta.2"),
    *("1.0.0-beta.11", "1.0.0-rc.1", "1.0.0", "1.9.0", "1.10.0-beta.1", "1.10.0", "10.0.0"),
]


@pytest.mark.parametrize("seed", range(5))
def test_versions_sort_in_semver_order(seed):
    assert sorted(random.Random(seed).sample(IN_ORDER, len(IN_ORDER)), key=version_key) == IN_ORDER


@pytest.mark.parametrize("text", ["", "beta", "2.1", "^2.1.0", "2.1.0\n", "2.1.0-", "2.1.0-a/../b"])
def test_what_is_not_an_exact_version_has_no_key(text):
    with pytest.raises(ValueError, match="not an exact version"):
        version_key(text)


def test_published_versions_are_in_order_and_include_those_without_a_platform_package(registry):
    for version in ("2.100.0", "2.100.0-beta.10", "2.100.0-beta.9"):
        registry.publish_cli(version)
    registry.announce_cli("2.9.0")
    registry.announce_cli("not-a-version")
    assert published_versions() == ["2.9.0", "2.100.0-beta.9", "2.100.0-beta.10", "2.100.0"]
