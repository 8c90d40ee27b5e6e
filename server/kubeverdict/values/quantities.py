"""Kubernetes quantities, such as `500m` or `80Gi`."""

import math
import re
from collections.abc import Callable
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, ROUND_UP, Context, Decimal
from fractions import Fraction

from kubeverdict.values.integers import wrap

_QUANTITY = re.compile(
    r"([+-]?)([0-9]*+)(?:\.([0-9]*+))?"
    r"(?:([KMGTPE]i|[numkMGTPE]|)|[eE]([+-]?)(?=[0-9])0*+([0-9]{0,19}))"
)
_POWERS_OF_TEN = {"n": -9, "u": -6, "m": -3, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_POWERS_OF_TWO = {"Ki": 10, "Mi": 20, "Gi": 30, "Ti": 40, "Pi": 50, "Ei": 60}
_LARGEST_BINARY = Decimal(2**63 - 1)
_LONGEST_KEPT, _MOST_KEPT = 16, 4096
_BOUND = Decimal("1e24")
_NANO = Decimal("1e-9")
_MILLI = Decimal("1e-3")
_ROUNDED = Context(prec=100, rounding=ROUND_UP, Emax=MAX_EMAX, Emin=MIN_EMIN)
_EXACT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)

is_plain = re.compile(r"[0-9]{1,6}(?:[KMG]i|[kMG])?").fullmatch
"""Most amounts are so: well-formed, whole, not negative and too small to overflow."""
is_round = re.compile(r"[0-9]{1,6}(?:[KMG]i|[mkMG])?").fullmatch
"""As `is_plain`, or in thousandths."""


def is_quantity(text: str) -> bool:
    return bool(is_round(text)) or parse_quantity(text) is not None


def trim(text: str) -> str:
    """Go trims a quantity before it undoes JSON's escapes, so a tab or a line break stays."""
    return text.strip(" \u00a0")


def parse_quantity(text: str) -> Decimal | None:
    """The amount as Kubernetes holds it, rounded up to billionths, or None if it is malformed.

    The exponent may be near 2^31: compare amounts freely, but bound them before any arithmetic.
    """
    match = _QUANTITY.fullmatch(text)
    if not match or not text:
        return None
    sign, whole, fraction, suffix, exponent_sign, exponent_digits = match.groups()
    if suffix is None:
        exponent = int(exponent_sign + (exponent_digits or "0"))
        if not -(2**63) <= exponent < 2**63:
            return None
        exponent = wrap(exponent, 32)  # Go narrows it to 32 bits.
    else:
        exponent = _POWERS_OF_TEN.get(suffix, 0)
    # No digits mean zero, except where Go leaves its int64 arithmetic and looks for some.
    if not whole and not fraction and (exponent < -9 or suffix in ("Pi", "Ei")):
        return None
    amount = Decimal(f"{sign}0{whole}.{fraction or ''}e{exponent}")
    if suffix in _POWERS_OF_TWO:
        amount = _EXACT.multiply(amount, 1 << _POWERS_OF_TWO[suffix])
        amount = min(amount.copy_abs(), _LARGEST_BINARY).copy_sign(amount)
    if exponent - len(fraction or "") < -9:
        amount = amount.quantize(_NANO, ROUND_UP, _EXACT)
    return amount


def amount_of(text: str) -> Decimal:
    """For a quantity that has been decoded, and so is well-formed, or empty if it was null."""
    return parse_quantity(text) or Decimal(0)


def exceeds(first: str, second: str) -> bool:
    """For quantities that have been decoded."""
    if is_round(first) and is_round(second):
        return in_thousandths(first) > in_thousandths(second)
    return amount_of(first) > amount_of(second)


class _Thousandths(dict[str | Decimal, int]):
    """The same few amounts are met all the time, so the short ones are kept."""

    def __missing__(self, quantity: str | Decimal) -> int:
        amount = amount_of(quantity) if isinstance(quantity, str) else quantity
        thousandths = math.ceil(_EXACT.scaleb(max(min(amount, _BOUND), -_BOUND), 3))
        if isinstance(quantity, str) and len(quantity) <= _LONGEST_KEPT:
            if len(self) >= _MOST_KEPT:
                self.clear()
            self[quantity] = thousandths
        return thousandths


in_thousandths: Callable[[str | Decimal], int] = _Thousandths().__getitem__
"""Rounded up, and held to a bound that is far beyond any real amount."""


def add(first: Decimal, second: Decimal) -> Decimal:
    """Exact for any real amounts. The exact sum of others could have 2^31 digits."""
    return _ROUNDED.add(first, second)


def round_up_to_thousandths(text: str) -> str:
    """What defaulting makes of a request or a limit."""
    if is_round(text):
        return text
    amount = amount_of(text)
    if int(amount.as_tuple().exponent) >= -3 or not _EXACT.remainder(amount, _MILLI):
        return text
    return f"{_EXACT.scaleb(amount.quantize(_MILLI, ROUND_UP, _EXACT), 3):f}m"


def canonical(text: str) -> str:
    """How Go writes a quantity that is 1 of some unit, such as 1Mi for 1024Ki. Else the text."""
    amount, is_binary = amount_of(text), text.endswith("i")
    units = _POWERS_OF_TWO if is_binary else {} if re.search("[eE].", text) else _POWERS_OF_TEN
    if re.fullmatch(
        r"(?:\+0*1\.?|0+1\.?|1\.)[a-zA-Z]*|\+?0*1\.?[eE][-+]?0+", text
    ):  # Go keeps these as written.
        return text
    sizes = {"1": 1} | {f"1{unit}": amount_of(f"1{unit}") for unit in units}
    return next((name for name, size in sizes.items() if size == amount), text)


def to_int64(text: str, shift: int = 0) -> int:
    """The whole number that Go makes of a quantity: rounded away from zero, and overflowing.

    With a `shift` of 3, it is in thousandths.
    """
    amount = amount_of(text).scaleb(shift, _EXACT)
    if amount < 0 and _outgrows_int64(text):
        # Its billionths overflow before they are divided, and then a remainder adds one.
        billionths, divisor = _low_bits(amount, 9 - shift), 10 ** (9 - shift)
        return math.trunc(Fraction(billionths, divisor)) + bool(billionths % divisor)
    whole = amount.to_integral_value(ROUND_UP)
    if -(2**63) <= whole < 2**63:
        return int(whole)
    _, digits, exponent = whole.as_tuple()
    # Up to 18 digits are scaled as an int64, which gives 0 on overflow but for the common scales.
    if len(digits) <= 18 and exponent not in (1, 2, 3, 6, 9):
        return 0
    return _low_bits(whole, 0)


def is_whole(text: str, *, overflows: bool) -> bool:
    """Once it is rounded up to thousandths. Go held those in 64 bits, which may `overflow`."""
    if overflows:
        return not to_int64(text, 3) % 1000
    amount = amount_of(round_up_to_thousandths(text))
    return amount == amount.to_integral_value()


def _outgrows_int64(text: str) -> bool:
    """Whether Go reads this spelling into a big decimal."""
    _, whole, fraction, suffix = re.split(r"^[-+]?([0-9]*)\.?([0-9]*)", text)
    digits = len(whole.lstrip("0") or "0") + len(fraction)
    if text.endswith("i"):
        return bool(fraction) or digits + 3 * "KMGTPE".index(text[-2]) > 11
    # Where its last digit is finer than a billionth, a 1 and a 2 there are rounded alike.
    lasts = (f".{last.zfill(len(fraction))}" if fraction else last for last in "12")
    return digits > 18 or len({parse_quantity(last + suffix) for last in lasts}) == 1


def _low_bits(amount: Decimal, shift: int) -> int:
    """`amount` times 10^`shift`, as an int64. 2^64 divides 10^64, so higher digits do not count."""
    negative, digits, exponent = amount.as_tuple()
    return wrap(int(Decimal((negative, digits[-64:], min(int(exponent) + shift, 64)))))
