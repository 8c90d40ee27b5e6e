"""Splits an expression into tokens, and reads the literals among them."""

import math
import re
from itertools import accumulate

from kubeverdict.cel.errors import CompileError, ErrorKind, quote
from kubeverdict.cel.tree import Constant
from kubeverdict.cel.types import BYTES, DOUBLE, INT, STRING, UINT

END = ""

_QUOTED = r"""
    [bB]? (?: [rR] (?: '{3} .*? '{3} | "{3} .*? "{3} | '(?!'') [^'\n\r]* ' | "(?!"") [^"\n\r]* " )
            | '(?!'') (?: [^'\\\n\r]++ | \\. )*+ '  | '{3} (?: [^\\] | \\. )*? '{3}
            | "(?!"") (?: [^"\\\n\r]++ | \\. )*+ "  | "{3} (?: [^\\] | \\. )*? "{3} )
"""
# An open quote takes the rest of the text, or each later one would be scanned to the end as well.
_TOKEN = re.compile(
    rf"""(
        {_QUOTED}
      | [A-Za-z_]\w* | `[-\w./ ]+`
      | 0x[0-9a-fA-F]+[uU]? | \d*\.\d+(?:[eE][+-]?\d+)? | \d+(?:[eE][+-]?\d+|[uU])?
      | [=!<>]= | && | \|\| | //[^\n]*
      | ['"].*
      | [^ \t\n\r\f]
    )""",
    re.ASCII | re.DOTALL | re.VERBOSE,
)
_ESCAPE = r"(?s)\\([0-3][0-7]{2}|[xX][0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)"
_SIMPLE_ESCAPES = dict(zip("abfnrtv\"'\\?`", "\a\b\f\n\r\t\v\"'\\?`", strict=True))


def tokenize(source: str) -> tuple[list[str], list[int]]:
    """The tokens, which end with END, and their offsets. A stray character is a token too."""
    pieces = _TOKEN.split(source)  # White space and tokens, by turns.
    tokens = [*pieces[1::2], END]
    offsets = list(accumulate(map(len, pieces)))[::2]
    if pieces[-1] == "" and len(tokens) > 1 and _is_open_string(tokens[-2]):
        raise CompileError(
            ErrorKind.SYNTAX, "this string has no closing quote on its line", offsets[-2]
        )
    if "//" in source:
        kept = [index for index, token in enumerate(tokens) if not token.startswith("//")]
        return [tokens[index] for index in kept], [offsets[index] for index in kept]
    return tokens, offsets


def _is_open_string(token: str) -> bool:
    return token[0] in "'\"" and not re.fullmatch(_QUOTED, token, re.DOTALL | re.VERBOSE)


def read_digits(digits: str, base: int = 10) -> int:
    """Python will not read thousands of digits, and the first 21 are out of any range here."""
    return int(digits.lstrip("0")[:21] or "0", base)


def read_number(token: str, at: int, sign: int = 1) -> Constant:
    hexadecimal = token.startswith("0x")
    if not hexadecimal and not token.rstrip("uU").isdigit():
        if math.isinf(value := float(token)):
            raise CompileError(ErrorKind.SYNTAX, "this number is too large for a double", at)
        return Constant(at, sign * value, type=DOUBLE)
    type_, limit = (UINT, 2**64) if token[-1] in "uU" else (INT, 2**63)
    number = sign * read_digits(token.removeprefix("0x").rstrip("uU"), 16 if hexadecimal else 10)
    if not -limit <= number < limit:
        raise CompileError(ErrorKind.SYNTAX, f"this number does not fit a 64-bit {type_}", at)
    return Constant(at, number, type=type_)


def read_string(token: str, at: int, *, allow_surrogates: bool) -> Constant:
    quoted = token.lstrip("bBrR")
    prefix = token[: -len(quoted)].lower()
    text = quoted[1:-1]
    if quoted.startswith(("'''", '"""')):
        text = text[2:-2].replace("\r\n", "\n").replace("\r", "\n")
    binary = "b" in prefix
    if binary:  # One character for each byte, so that escapes are read alike in both kinds.
        text = text.encode(errors="replace").decode("latin-1")
    if "\\" in text and "r" not in prefix:
        text = re.sub(
            _ESCAPE, lambda match: _unescape(match[1], at, binary, allow_surrogates), text
        )
    return (
        Constant(at, text.encode("latin-1"), type=BYTES)
        if binary
        else Constant(at, text, type=STRING)
    )


def _unescape(escape: str, at: int, binary: bool, allow_surrogates: bool) -> str:
    if escape in _SIMPLE_ESCAPES:
        return _SIMPLE_ESCAPES[escape]
    if len(escape) == 1:
        reason = "is not an escape; double the backslash, or use a raw string such as r'\\d'"
    elif binary and escape[0] in "uU":
        reason = "cannot stand in bytes; write each byte as \\xNN"
    else:
        code = int(escape, 8) if escape[0].isdigit() else int(escape[1:], 16)
        if code < 0xD800 or 0xDFFF < code <= 0x10FFFF:
            return chr(code)
        if allow_surrogates and code <= 0xDFFF:
            return "\N{REPLACEMENT CHARACTER}"
        reason = "is not a Unicode character; write one above FFFF as \\U and eight digits"
    raise CompileError(ErrorKind.SYNTAX, quote("\\" + escape) + " " + reason, at)
