"""How a caller's text appears in a message: cut short, and with nothing a terminal would obey."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

_LONGEST_QUOTE = 80
LONGEST_FACT = 1000


def escape(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 3] + "..."


def quote(text: str) -> str:
    return '"' + escape(shorten(text, _LONGEST_QUOTE)).replace('"', '\\"') + '"'


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def either(words: Iterable[str]) -> str:
    """The words as in "a, b or c"."""
    *others, last = words
    return f"{', '.join(others)} or {last}" if others else last


def about_hidden(kinds: Sequence[str]) -> list[str]:
    """For `not_considered`."""
    names = ", ".join(kinds)
    return [f"Kinds that whoever read the cluster may not list: {names}."] if kinds else []


def nearest(word: str, known: Iterable[str], likeness: float = 0.8) -> str | None:
    """The known word that `word` is a typo for, if there is one."""
    # Here, since valid input should not pay for loading them.
    import difflib
    import unicodedata

    by_lower_case = {candidate.lower(): candidate for candidate in known}
    lowered = unicodedata.normalize("NFKC", word[:_LONGEST_QUOTE]).strip().lower()
    matches = difflib.get_close_matches(lowered, by_lower_case, n=1, cutoff=likeness)
    return by_lower_case[matches[0]] if matches else None


def did_you_mean(word: str, known: Iterable[str], most: int = 100) -> str:
    """The end of a message, or nothing. Only the first `most` are tried, since each takes time."""
    meant = nearest(word, islice(known, most))
    return f"; did you mean {quote(meant)}?" if meant else ""


def fill(template: str, facts: Mapping[str, object]) -> str:
    """`{fact!r}` quotes a fact. Quoted or not, a fact is escaped and of bounded length."""
    safe = {name: fact if isinstance(fact, int) else _Fact(fact) for name, fact in facts.items()}
    return template.format_map(safe)


class _Fact:
    def __init__(self, fact: object) -> None:
        self._fact = fact

    def __repr__(self) -> str:
        return quote(str(self._fact))

    def __format__(self, _: str) -> str:
        return escape(shorten(str(self._fact), LONGEST_FACT))
