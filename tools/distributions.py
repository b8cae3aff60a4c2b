"""The five distributions, and building them."""

import subprocess
from pathlib import Path

from tools.environments import ROOT

PACKAGES = ("packages/sandbox", "packages/scoring", "packages/framework", "apps/exporter")


def build_all(python: Path, folder: Path) -> None:
    """Each wheel is made from its sdist, which proves the sdist whole."""
    for source in (*PACKAGES, "."):
        command = ["-m", "build", "--quiet", "--no-isolation", "--outdir", str(folder), source]
        subprocess.run([python, *command], cwd=ROOT, check=True)
