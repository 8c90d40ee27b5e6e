"""Functions on strings, which count code points."""

import string

from kubeverdict.cel.runtime.errors import EvaluationError
from kubeverdict.cel.runtime.libraries.wrappers import (
    Implementation,
    Table,
    every_overload,
    plain,
    scanning,
)
from kubeverdict.cel.runtime.meter import Meter
from kubeverdict.cel.runtime.values import Value, type_name
from kubeverdict.releases.cel import EMPTY_LAST_INDEX_FAILS, SEARCH_OFFSET_CHECKED, Feature

_TO_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_TO_UPPER = str.maketrans(string.ascii_lowercase, string.ascii_uppercase)
ESCAPES = {
    ord(char): f"\\{name}" for char, name in zip('\a\b\f\n\r\t\v\\"', 'abfnrtv\\"', strict=True)
}
# Python's own white space also has U+001C to U+001F.
_WHITE_SPACE = " \t\n\v\f\r\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)


def _substring(text: str, start: int, end: int | None = None) -> str:
    end = len(text) if end is None else end
    if not 0 <= start <= end <= len(text):
        raise EvaluationError(f"a string of {len(text)} has no part from {start} to {end}")
    return text[start:end]


def _char_at(text: str, index: int) -> str:
    if not 0 <= index <= len(text):
        raise EvaluationError(f"a string of {len(text)} has no index {index}")
    return text[index : index + 1]


def _check_offset(offset: int) -> None:
    if offset < 0:
        raise EvaluationError(f"a search must start at an index of at least 0, not {offset}")


def _index_of(text: str, part: str, offset: int = 0) -> int:
    if not part:
        return offset
    _check_offset(offset)
    return text.find(part, offset)


def _last_index_of(meter: Meter, text: str, part: str, offset: int | None = None) -> int:
    meter.work(len(text) // 10 + len(text) * len(part) // 1000)  # Python's search can be quadratic.
    if offset is None:
        return text.rfind(part)
    if not part:
        return offset
    _check_offset(offset)
    return text.rfind(part, 0, offset + len(part)) if offset < len(text) else -1


def _with_checked_offset(search: Implementation) -> Implementation:
    def implementation(meter: Meter, text: str, part: str, offset: int) -> Value:
        _check_offset(offset)
        return search(meter, text, part, min(offset, len(text)))

    return implementation


def _last_index_from_last_character(meter: Meter, text: str, part: str) -> int:
    return _last_index_of(meter, text, part, len(text) - bool(part))


def _contains(meter: Meter, text: str, part: str) -> bool:
    meter.charge((len(text) // 10) * -(-len(part) // 10))
    return part in text


def _replace(meter: Meter, text: str, old: str, new: str, limit: int = -1) -> str:
    meter.charge(len(text) // 5)
    count = text.count(old) if limit < 0 else min(text.count(old), limit)
    meter.work(count * len(new) // 10)
    return text.replace(old, new, count)


def _split(meter: Meter, text: str, separator: str, limit: int = -1) -> list[str]:
    meter.charge(len(text) // 5)
    if limit == 0:
        return []
    cuts = text.count(separator) if separator else len(text) - 1
    cuts = cuts if limit < 0 else min(cuts, limit - 1)
    meter.work(2 * max(cuts, 0))
    if separator:
        return text.split(separator, cuts)
    return [*text[:cuts], text[cuts:]] if text else []


def _join(meter: Meter, items: list[Value], separator: str = "") -> str:
    meter.work(len(items))
    for item in items:
        if type(item) is not str:
            raise EvaluationError(f"only strings can be joined, not {type_name(item)}")
    meter.charge((sum(map(len, items)) + max(len(items) - 1, 0) * len(separator)) // 10)
    return separator.join(items)


IMPLEMENTATIONS: Table = {
    "string.contains(string)": _contains,
    "string.startsWith(string)": scanning(str.startswith),
    "string.endsWith(string)": scanning(str.endswith),
    "string.charAt(int)": plain(_char_at),
    "string.indexOf(string)": scanning(_index_of),
    "string.indexOf(string, int)": scanning(_index_of),
    "string.lastIndexOf(string)": _last_index_of,
    "string.lastIndexOf(string, int)": _last_index_of,
    "string.lowerAscii()": scanning(lambda text: text.translate(_TO_LOWER)),
    "string.upperAscii()": scanning(lambda text: text.translate(_TO_UPPER)),
    "string.trim()": scanning(lambda text: text.strip(_WHITE_SPACE)),
    "strings.quote(string)": scanning(lambda text: f'"{text.translate(ESCAPES)}"'),
    **every_overload(".substring", scanning(_substring)),
    **every_overload(".replace", _replace),
    **every_overload(".split", _split),
    **every_overload(".join", _join),
}
BY_FEATURE: dict[Feature, Table] = {
    EMPTY_LAST_INDEX_FAILS: {"string.lastIndexOf(string)": _last_index_from_last_character},
    SEARCH_OFFSET_CHECKED: {
        id_: _with_checked_offset(IMPLEMENTATIONS[id_])
        for id_ in ("string.indexOf(string, int)", "string.lastIndexOf(string, int)")
    },
}
