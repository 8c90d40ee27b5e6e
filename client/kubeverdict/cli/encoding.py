"""From a file's bytes to text, however an editor or a shell saved it."""

from json import detect_encoding

from kubeverdict.decoding.rules import SYNTAX, Unreadable


def decode(data: bytes) -> str:
    """UTF-8, -16 or -32, with every line ending in a line feed. Raises Unreadable."""
    # YAML tells its encodings apart as JSON does: by a mark, or by the zeros in the first bytes.
    encoding = detect_encoding(data).removesuffix("-sig")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        if encoding == "utf-8" and b"\0" in data:
            raise _binary() from None
        before = _tidy(data[: error.start].decode(encoding))
        fault = SYNTAX.at(
            language="-".join(encoding.upper().split("-")[:2]),
            problem=f"the byte 0x{data[error.start]:02X} is no character; save the file as UTF-8",
        )
        raise Unreadable(fault, before.count("\n") + 1, len(before) - before.rfind("\n")) from None
    if "\0" in text:
        raise _binary()
    return _tidy(text)


def _tidy(text: str) -> str:
    if "\r" in text:
        # Text that was converted twice has two carriage returns.
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    # Files that were joined keep a mark each.
    return text.lstrip("\ufeff").replace("\n\ufeff", "\n")


def _binary() -> Unreadable:
    return Unreadable(SYNTAX.at(language="YAML or JSON", problem="it is a binary file"), 1, 1)
