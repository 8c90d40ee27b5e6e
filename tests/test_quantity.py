from decimal import Decimal

import pytest

from kubeverdict.quantity import parse_quantity

AMOUNTS = {
    "500m": "0.5",
    "1.5Ki": "1536",
    "-2G": "-2e9",
    "1E": "1e18",
    "1E3": "1000",
    "+.5e-1": "0.05",
    "1e-10": "1e-9",
    "-1e-2000000000": "-1e-9",
    "1e2000000000": "1e2000000000",
    "1e4294967297": "10",
    "100Ei": str(2**63 - 1),
    "Ki": "0",
    ".": "0",
}


@pytest.mark.parametrize(("text", "amount"), AMOUNTS.items())
def test_amounts(text, amount):
    assert parse_quantity(text) == Decimal(amount)


@pytest.mark.parametrize(
    "text", ["", "1GB", "1gi", "1K", "1 Gi", "1e", "1.2.3", "1\n", "Ei", "1e" + "9" * 19]
)
def test_malformed(text):
    assert parse_quantity(text) is None
