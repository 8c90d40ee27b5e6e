"""Recognises the regular expressions that Go's `regexp` package compiles.

Nothing is matched, so one pass over the syntax is enough. RE2 itself would not do: it differs
from Go on class names, group names and limits, and compiling can take it long.
"""

import re
from typing import NamedTuple

from kubeverdict.cel.errors import quote
from kubeverdict.cel.unicode_classes import Spelling, unicode_class

_MAX_REPEAT = 1000
_MAX_HEIGHT = 1000
_MAX_INSTRUCTIONS = 128 * 2**20 // 40

_CHARACTER = r"\\x\{[0-9a-fA-F]+\}|\\x[0-9a-fA-F]{2}|\\0[0-7]{0,2}|\\[1-7][0-7]{1,2}|\\.?|."
_CLASS = r"\\[dDsSwW]|\\[pP](?:\{[^}]*\}|.?)"
_NUMBER = r"(?:0|[1-9][0-9]*)"
_TOKEN = re.compile(
    rf"""(?P<text>[^\\\[(){{|*+?.^$]+)
       | (?P<repeat>(?:[*+?]|\{{(?P<least>{_NUMBER})(?:,(?P<most>{_NUMBER}?))?\}})\??)
       | (?P<flags>\(\?[imsU]*(?:-[imsU]+)?\))
       | (?P<group>\(\?[imsU]*(?:-[imsU]+)?:)
       | (?P<capture>\(\?P?<[0-9A-Za-z_]+>|\((?!\?))
       | \\Q(?P<quoted>.*?)(?:\\E|\Z)
       | (?P<anchor>\\[AbBz]|[$^])
       | (?P<class>{_CLASS})
       | {_CHARACTER}""",
    re.DOTALL | re.VERBOSE,
)
_SET_ITEM = re.compile(rf"({_CLASS})|({_CHARACTER})(?:-(?!\])({_CHARACTER}))?", re.DOTALL)
_CONTROLS = dict(zip("afnrtv", "\a\f\n\r\t\v", strict=True))
_POSIX_CLASSES = {
    "alnum", "alpha", "ascii", "blank", "cntrl", "digit", "graph", "lower", "print", "punct",
    "space", "upper", "word", "xdigit",
}  # fmt: skip


class _Piece(NamedTuple):
    """The measures of a subexpression that Go limits."""

    instructions: int = 1
    height: int = 1
    copies: int = 1  # The largest product of nested repeat counts.
    is_text: bool = False


_ATOM, _LETTER = _Piece(), _Piece(is_text=True)


def check(pattern: str, spelling: Spelling) -> None:
    """Raises ValueError, with the reason, if Go refuses the pattern."""
    branches: list[list[_Piece]] = [[]]
    enclosing: list[tuple[list[list[_Piece]], bool]] = []
    position, previous, last_posix_end = 0, None, pattern.rfind(":]")
    while match := _TOKEN.match(pattern, position):
        token, kind, position = match[0], match.lastgroup, match.end()
        pieces = branches[-1]
        if kind in ("text", "quoted"):
            pieces += [_LETTER] * len(match[kind])
        elif kind == "repeat":
            if not pieces or previous == "repeat":
                raise ValueError(f"{quote(token)} has nothing to repeat; for any text, write .*")
            pieces[-1] = _repeat(pieces[-1], match)
        elif kind in ("group", "capture"):
            enclosing.append((branches, kind == "capture"))
            branches = [[]]
        elif token == "|":
            branches.append([])
        elif token == ")":
            if not enclosing:
                raise ValueError("a `)` closes no group")
            inner = _alternatives(branches)
            branches, captures = enclosing.pop()
            if captures:
                inner = _measured(inner.instructions + 2, inner.height + 1, inner.copies)
            branches[-1].append(inner)
        elif token == "(":
            raise ValueError("`(?` takes the flags imsU or a <name>, and there is no lookaround")
        elif token == "[":
            position = _skip_set(pattern, position, last_posix_end, spelling)
            pieces.append(_ATOM)
        elif kind != "flags":
            pieces.append(_single(token, kind, spelling))
        previous = kind
    if enclosing:
        raise ValueError("a `(` is never closed")
    _alternatives(branches)


def _single(token: str, kind: str | None, spelling: Spelling) -> _Piece:
    if kind == "class":
        _check_class(token, spelling)
    elif kind is None and token != ".":
        _code_point(token)
        return _LETTER
    return _ATOM


def _measured(instructions: int, height: int, copies: int) -> _Piece:
    if height > _MAX_HEIGHT or instructions > _MAX_INSTRUCTIONS:
        raise ValueError("it is too large, or nested too deeply")
    return _Piece(instructions, height, copies)


def _repeat(piece: _Piece, match: re.Match[str]) -> _Piece:
    size, height = piece.instructions, piece.height + 1
    if match["least"] is None:
        return _measured(size + 1 + match[0].startswith("*"), height, piece.copies)
    least = int(match["least"][:5])
    endless = match["most"] == ""
    most = int(match["most"][:5]) if match["most"] else least
    copies = max(most, 1) * piece.copies if most or endless else 1
    if least > most or copies > _MAX_REPEAT:
        raise ValueError(f"counts must rise, and multiply to {_MAX_REPEAT} at most when nested")
    if endless:
        return _measured(least * size + 1 if least else size + 2, height, copies)
    return _measured(max(most * size + most - least, 1), height, copies)


def _combine(pieces: list[_Piece], extra_instructions: int) -> _Piece:
    if len(pieces) < 2:
        return pieces[0] if pieces else _ATOM
    instructions, heights, copies, texts = zip(*pieces, strict=True)
    if all(texts) and not extra_instructions:  # A run of letters is one node.
        return _Piece(sum(instructions), is_text=True)
    return _measured(sum(instructions) + extra_instructions, max(heights) + 1, max(copies))


def _alternatives(branches: list[list[_Piece]]) -> _Piece:
    return _combine([_combine(pieces, 0) for pieces in branches], len(branches) - 1)


def _skip_set(pattern: str, position: int, last_posix_end: int, spelling: Spelling) -> int:
    """Checks a bracketed set from just inside it, and returns where it ends."""
    first = position = position + pattern.startswith("^", position)
    while position == first or not pattern.startswith("]", position):
        if pattern.startswith("[:", position) and last_posix_end >= position + 2:
            end = pattern.index(":]", position + 2)
            if pattern[position + 2 : end].removeprefix("^") not in _POSIX_CLASSES:
                raise ValueError(f"there is no class {quote(pattern[position : end + 2])}")
            position = end + 2
            continue
        item = _SET_ITEM.match(pattern, position)
        if not item:
            raise ValueError("a `[` is never closed")
        class_, low, high = item.groups()
        if class_:
            _check_class(class_, spelling)
        elif _code_point(low) > _code_point(high or low):
            raise ValueError(f"the range {quote(item[0])} runs backwards")
        position = item.end()
    return position + 1


def _check_class(token: str, spelling: Spelling) -> None:
    name = token[3:-1] if token[3:] else token[2:]
    if token[1] in "pP" and not unicode_class(name.removeprefix("^"), spelling):
        raise ValueError(f"there is no Unicode class {quote(token)}")


def _code_point(token: str) -> int:
    if token[0] != "\\":
        return ord(token)
    escape = token[1:]
    if escape in _CONTROLS:
        return ord(_CONTROLS[escape])
    if len(escape) == 1 and escape.isascii() and not escape.isalnum():
        return ord(escape)
    if escape == "0" or len(escape) > 1:
        code = int(escape[1:].strip("{}"), 16) if escape[0] == "x" else int(escape, 8)
        if code <= 0x10FFFF:
            return code
    raise ValueError(f"{quote(token)} is not an escape")
