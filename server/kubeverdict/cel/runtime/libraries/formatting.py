"""`format`, as version 2 of cel-go's strings library has it, in the locale en_US."""

import math
import re
from functools import partial

from kubeverdict.cel.declarations import TYPE_VALUES
from kubeverdict.cel.errors import quote
from kubeverdict.cel.lexer import read_digits
from kubeverdict.cel.literal_checks import FORMAT_CLAUSE
from kubeverdict.cel.runtime.errors import EvaluationError
from kubeverdict.cel.runtime.libraries import conversions
from kubeverdict.cel.runtime.libraries.strings import ESCAPES
from kubeverdict.cel.runtime.libraries.wrappers import Table, every_overload
from kubeverdict.cel.runtime.maps import entries
from kubeverdict.cel.runtime.meter import Meter
from kubeverdict.cel.runtime.values import Value, type_name
from kubeverdict.releases.cel import SPACED_EXPONENT, Feature

FULL_TYPE_NAMES = {
    **{name: f"kubernetes.{name}" for name in ("Quantity", "Semver", "URL")},
    **{type_.name: name for name, type_ in TYPE_VALUES.items()},
    "Format": "kubernetes.NamedFormat",
    "optional": "optional_type",
}
_WHOLE = ("int", "uint")
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "+")
_TIMES = "\N{MULTIPLICATION SIGN}"
_MOST_DECIMALS = 1074  # No double has more.


def _format(times: str, meter: Meter, template: str, arguments: list[Value]) -> str:
    meter.work(len(template))
    remaining = iter(arguments)

    def fill(clause: re.Match[str]) -> str:
        if clause[0] == "%%":
            return "%"
        digits, verb = clause.groups("6")
        if not digits or read_digits(digits) >= 2**63:
            raise EvaluationError(f"{quote(clause[0])} is not a format")
        for value in remaining:
            text = _apply(meter, verb, read_digits(digits), value, times)
            meter.work(2 + len(text) // 10)
            return text
        raise EvaluationError(f"the format takes more than {len(arguments)} value(s)")

    return re.sub(FORMAT_CLAUSE, fill, template)


def _apply(meter: Meter, verb: str, precision: int, value: Value, times: str) -> str:
    match verb, type_name(value):
        case "s", _:
            return _text(meter, value)
        case ("d" | "o" | "x" | "X" | "b", "int" | "uint") | ("b", "bool"):
            return format(int(value), verb)
        case "x" | "X", "string" | "bytes":
            meter.work(len(value))
            digits: str = (value.encode() if type(value) is str else value).hex()
            return digits.upper() if verb == "X" else digits
        case "f" | "e", name if name == "double" or value in ("NaN", "Infinity", "-Infinity"):
            if verb == "f":
                return _fixed(float(value), precision)
            meter.work(precision // 10)
            return _scientific(float(value), times).rjust(precision)  # cel-go takes it for a width.
    raise EvaluationError(f"{quote('%' + verb)} cannot format {type_name(value)}")


def _not_finite(number: float) -> str:
    return "NaN" if math.isnan(number) else "∞" if number > 0 else "-∞"


def _fixed(number: float, precision: int) -> str:
    if not math.isfinite(number):
        return _not_finite(number)
    whole, _, decimals = f"{number + 0.0:,.{min(precision, _MOST_DECIMALS)}f}".partition(".")
    decimals = decimals.rstrip("0").ljust(precision % 256, "0")  # Go counts them in a byte.
    return f"{whole}.{decimals}" if decimals else whole


def _scientific(number: float, times: str) -> str:
    if not math.isfinite(number):
        return _not_finite(number)
    mantissa, _, exponent = f"{number + 0.0:e}".partition("e")
    return f"{mantissa}{times}10{exponent.translate(_SUPERSCRIPTS)}"


def _text(meter: Meter, value: Value) -> str:
    match type_name(value):
        case "null":
            return "null"
        case "type":
            return FULL_TYPE_NAMES[value.name]
        case "list":
            return f"[{', '.join([_literal(meter, item) for item in value])}]"
        case "map":
            pairs = [(_key(meter, key), _literal(meter, item)) for key, item in entries(value)]
            pairs.sort(key=lambda pair: pair[0])
            return f"{{{', '.join(map(':'.join, pairs))}}}"
        case name if convert := conversions.IMPLEMENTATIONS.get(f"string({name})"):
            return str(convert(meter, value))
    raise EvaluationError(f"`%s` cannot format {type_name(value)}")


def _key(meter: Meter, key: Value) -> str:
    if type_name(key) not in ("string", "bool", *_WHOLE):
        raise EvaluationError(f"`%s` cannot format a map with a key of type {type_name(key)}")
    return _literal(meter, key)


def _literal(meter: Meter, value: Value) -> str:
    """As it stands inside a list or a map."""
    name, text = type_name(value), _text(meter, value)
    meter.work(2 + (len(text) if name in ("string", "bytes") else len(text) // 10))
    match name:
        case "string":
            return _quoted(text)
        case "bytes":
            return f"b{_quoted(text)}"
        case "timestamp" | "duration":
            return f'{name}("{text}")'
        case "double":
            return f"{value:.6f}" if math.isfinite(value) else f'"{text}"'
    return text


def _quoted(text: str) -> str:
    """Go's %q."""
    escaped = (
        char if char.isprintable() else _escape(ord(char)) for char in text.translate(ESCAPES)
    )
    return f'"{"".join(escaped)}"'


def _escape(code: int) -> str:
    if code < 0x80:
        return f"\\x{code:02x}"
    return f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"


IMPLEMENTATIONS: Table = every_overload(".format", partial(_format, _TIMES))
BY_FEATURE: dict[Feature, Table] = {
    SPACED_EXPONENT: every_overload(".format", partial(_format, f"\u202f{_TIMES}\u202f"))
}
