"""Exact versions, and their order."""

import re

_IDENTIFIERS = r"[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*"
_VERSION = re.compile(rf"([0-9]{{1,16}})\.([0-9]{{1,16}})\.([0-9]{{1,16}})(?:-({_IDENTIFIERS}))?")
_MAX_LENGTH = 128

VersionKey = tuple[int, int, int, bool, tuple[tuple[bool, int, str], ...]]


def is_version(text: str) -> bool:
    return len(text) <= _MAX_LENGTH and _VERSION.fullmatch(text) is not None


def version_key(version: str) -> VersionKey:
    """Sorts in semver order: 2.9.0, 2.10.0-beta.9, 2.10.0-beta.10, 2.10.0.

    Raises ValueError for what is not an exact version.
    """
    match = _VERSION.fullmatch(version)
    if match is None:
        raise ValueError(f"{version!r} is not an exact version, such as 2.121.0 or 3.0.0-beta.4")
    major, minor, patch, prerelease = match.groups()
    parts = prerelease.split(".") if prerelease else []
    ranks = tuple((False, int(part), "") if part.isdigit() else (True, 0, part) for part in parts)
    return int(major), int(minor), int(patch), not prerelease, ranks
