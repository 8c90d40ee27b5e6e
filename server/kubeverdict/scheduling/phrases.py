"""Parts of an explanation that speak of many nodes or Pods, in a bounded space."""

from collections.abc import Iterable, Sequence, Sized
from itertools import islice

from kubeverdict.findings.wording import did_you_mean

REPLICA = "an earlier replica"
_MOST_LISTED = 5
_MOST_COMPARED = 1000


def about_defect(version: str, defect: str) -> str:
    return f"A defect of kube-scheduler {version}: it {defect}. This answer is the intended one."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def meant_among(name: str, known: Iterable[str]) -> str:
    """Advice that names the nearest, if any is near."""
    return did_you_mean(name, sorted(islice(known, _MOST_COMPARED)))


def pod_name(key: tuple[str, str]) -> str:
    return "Pod {}/{}".format(*key)


def these(nodes: Sized, *, possessive: bool = False) -> str:
    if len(nodes) == 1:
        return "this node's" if possessive else "this node"
    return "these nodes'" if possessive else "these nodes"


def some_of(words: Sequence[str], joint: str = "and", most: int = _MOST_LISTED) -> str:
    """As in "a, b and c", or "a, b and 7 more"."""
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return f"{', '.join(words[:-1])} {joint} {words[-1]}" if len(words) > 1 else "".join(words)
