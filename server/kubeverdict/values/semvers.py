"""Semantic versions, such as 1.2.3-rc.1."""

import re
from typing import NamedTuple

_NUMBER = "(0|[1-9][0-9]*+)"
_PRERELEASE = r"(?!0[0-9]++(?![-A-Za-z]))[-0-9A-Za-z]++"
_BUILD = "[-0-9A-Za-z]++"

is_semver = re.compile(
    rf"{_NUMBER}\.{_NUMBER}\.{_NUMBER}"
    rf"(?:-({_PRERELEASE}(?:\.{_PRERELEASE})*+))?(?:\+{_BUILD}(?:\.{_BUILD})*+)?"
).fullmatch


class Semver(NamedTuple):
    """Without the build data, which never counts in a comparison."""

    major: int
    minor: int
    patch: int
    prerelease: tuple[int | str, ...]


def parse_semver(text: str) -> Semver | None:
    """As CEL reads it: unlike `is_semver`, this wants each number to fit 64 bits."""
    if not (match := is_semver(text)):
        return None
    core, prerelease = match.groups()[:3], match[4].split(".") if match[4] else []
    numbers = filter(str.isdigit, (*core, *prerelease))
    if any(len(number) > 20 or int(number) >= 2**64 for number in numbers):
        return None
    major, minor, patch = map(int, core)
    return Semver(major, minor, patch, tuple(int(p) if p.isdigit() else p for p in prerelease))
