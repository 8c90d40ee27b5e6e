"""Where Go's strings behave differently from Python's."""


def byte_length(text: str) -> int:
    """Go's len()."""
    return len(text) if text.isascii() else len(text.encode())


def lower(text: str) -> str:
    """Go's strings.ToLower, which maps one character to one."""
    return text.replace("\u0130", "i").lower()
