"""What the distributions declare, against what their code imports."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from supabase_evals.framework import __version__
from tools.distributions import PACKAGES
from tools.environments import ROOT


def project(folder):
    return tomllib.loads((ROOT / folder / "pyproject.toml").read_text())["project"]


def requirements(folder):
    """Each requirement, with the extra that it belongs to."""
    declared = project(folder)
    groups = {None: declared["dependencies"], **declared.get("optional-dependencies", {})}
    return {(extra, Requirement(line)) for extra, lines in groups.items() for line in lines}


def is_sibling(requirement):
    return requirement.name.startswith("supabase-evals")


def imported_modules(folder):
    for file in (ROOT / folder / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module


@pytest.fixture(scope="module")
def providers():
    return packages_distributions()


@pytest.mark.parametrize("folder", PACKAGES)
def test_a_package_declares_exactly_what_it_imports(folder, providers):
    imported = set()
    for top, *below in (module.split(".") for module in imported_modules(folder)):
        if top == "supabase_evals":
            imported.add(f"supabase-evals-{below[0]}")
        elif top not in sys.stdlib_module_names:
            imported.add(canonicalize_name(providers[top][0]))
    declared = {requirement.name for _, requirement in requirements(folder)}
    assert declared == imported - {project(folder)["name"]}


def test_the_root_declares_the_sum_of_the_packages():
    theirs = {pair for folder in PACKAGES for pair in requirements(folder)}
    assert requirements(".") == {pair for pair in theirs if not is_sibling(pair[1])}


def test_no_release_on_a_public_index_can_stand_in_for_a_sibling():
    [version] = {Version(project(folder)["version"]) for folder in PACKAGES}
    assert version.local
    wanted = [each for folder in PACKAGES for _, each in requirements(folder) if is_sibling(each)]
    assert {str(each.specifier) for each in wanted} == {f"=={version}"}


def test_everything_is_released_under_one_version():
    versions = {Version(project(folder)["version"]).public for folder in (".", *PACKAGES)}
    assert versions == {__version__}
