"""Where Go's strings behave differently from Python's."""

import re

# Python also counts the separators U+001C to U+001F as white space.
_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)


def byte_length(text: str) -> int:
    """Go's len()."""
    return len(text) if text.isascii() else len(text.encode())


def lower(text: str) -> str:
    """Go's strings.ToLower, which maps one character to one."""
    return text.replace("\u0130", "i").lower()


def trim_space(text: str) -> str:
    """Go's strings.TrimSpace."""
    return text.strip(_SPACE)


def split_at_space(text: str) -> list[str]:
    """Go's strings.Fields."""
    return re.findall(f"[^{_SPACE}]+", text)
