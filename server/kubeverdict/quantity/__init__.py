"""Kubernetes quantities, such as `500m` or `80Gi`. Private.

This sits below `decoding`, which refuses a malformed one, and `validators`, which compare them.
"""

import re
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, ROUND_UP, Context, Decimal

_QUANTITY = re.compile(
    r"([+-]?)([0-9]*+)(?:\.([0-9]*+))?"
    r"(?:([KMGTPE]i|[numkMGTPE]|)|[eE]([+-]?)(?=[0-9])0*+([0-9]{0,19}))"
)
_POWERS_OF_TEN = {"n": -9, "u": -6, "m": -3, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_POWERS_OF_TWO = {"Ki": 10, "Mi": 20, "Gi": 30, "Ti": 40, "Pi": 50, "Ei": 60}
_LARGEST_BINARY = Decimal(2**63 - 1)
_NANO = Decimal("1e-9")
_EXACT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)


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
        exponent = (exponent + 2**31) % 2**32 - 2**31  # Go narrows it to 32 bits.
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
