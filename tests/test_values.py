from decimal import Decimal

import pytest

from kubeverdict.values.quantities import parse_quantity
from kubeverdict.values.semvers import parse_semver
from kubeverdict.values.times import parse_time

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


@pytest.mark.parametrize(
    ("text", "time"),
    [
        ("1970-01-01T00:00:01Z", (1, 0, 0)),
        ("1970-01-01T1:00:00,25+01:00", (0, 250_000_000, 3600)),
        ("0000-01-01T00:00:00Z", (-62_167_219_200, 0, 0)),
    ],
)
def test_times(text, time):
    assert parse_time(text) == time


@pytest.mark.parametrize("text", ["2025-02-29T00:00:00Z", "2025-01-01T24:00:00Z", "2025-01-01"])
def test_malformed_times(text):
    with pytest.raises(ValueError):
        parse_time(text)


@pytest.mark.parametrize(
    ("text", "version"),
    [
        ("1.2.3-rc.10+build", (1, 2, 3, ("rc", 10))),
        ("1.02.3", None),
        (f"1.2.{2**64}", None),
    ],
)
def test_semvers(text, version):
    assert parse_semver(text) == version
