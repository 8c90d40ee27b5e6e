"""The checks on literals, and the folding of constants when a program is planned."""

import pytest

from tests.cel.outcome import outcome, rows

CASES = rows(
    OK="""
        [dyn(1), dyn('a')] != []
        '%s%% %.2f %x %b'.format([[1, 'a'], 1.0, 'a', true]) == ''
        '%d'.format([dyn('a')]) == ''
        '%s'.format([[?dyn(1)]]) == ''
        '%s'.format([{?b'a': dyn(1)}]) == ''
        quantity('nonsense') != null
        int('x' + '') == 1
        int(dyn(1 in [1])) == 1
        int(string(999999.0)) == int(string(int(duration('1s'))))
        timestamp(string(timestamp(0))) != null && duration(string(duration('1ns'))) != null
        bool(string(google.protobuf.NullValue.NULL_VALUE))
        [dyn(1)[1.5], dyn(1)[1 in []]] != []
        [int].all(x, true)
        cel.bind(int, string, int in [int])
        {bytes(device.driver): 1} != {}
    """,
    LITERAL="""
        [1, 'a'] != []
        [device.attributes['d'].x, 'a'] != []
        {1: 1, 'a': 1} != {}
        {1: 1, 2: 'a'} != {}
        [list, type([device.attributes['d'].x])] != []
        duration(5) != null
        timestamp(null) != null
        device.driver.matches('(')
        matches('(', 'a')
        '%d'.format(['a']) == ''
        '%s'.format([device.attributes['d'].x]) == ''
        '%s'.format([[quantity('1')]]) == ''
        '%s %s'.format([1]) == ''
        ''.format([1]) == ''
        '%5d'.format([1]) == ''
        '%.f'.format([1.0]) == ''
        '%.99999999999999999999f'.format([1.0]) == ''
        '%'.format([1]) == ''
    """,
    CONSTANT=r"""
        true || int('x') == 1
        uint(-1) == 1u
        int(-9223372036854775808.0) == 1
        string(b'\xff') == ''
        string(null) == ''
        int(string(1e6)) == 1
        int(dyn(1 in [])) == 1
        duration(dyn('1d')) != null
        matches('a', '(')
        'a'.find('(') == ''
        'a'.findAll(string('('), 1) == []
        dyn(1)[null] == 1
        dyn(1)[?b'a'] == 1
        dyn(1)[[1]] == 1
        '%s'.format([dyn([?dyn(1)])]) == ''
        type(device) == kubernetes.DRADevice
        type(1) == duration
        type(1) == google.protobuf.Int32Value
        cel.bind(x, int, true)
        [google.protobuf.Duration].all(type, type{} == null)
    """,
    CRASH="""
        {b'a': 1} != {}
        {dyn(b'a'): 1} != {}
        [?dyn(1)] != []
        {?'a': device.attributes['d'].x} != {}
        '%s'.format([1 in [?dyn(1)]]) == ''
        '%s'.format([{b'a': 1, ?b'b': dyn(1)}]) == ''
    """,
)

# For each conversion, texts that Go reads and texts that it does not.
TEXTS = {
    "bool": ("1 t TRUE False", "yes tRUE 2"),
    "int": (
        "+1 -0 -9223372036854775808 000000000000000000000001",
        "1_0 0x1 1.0 9223372036854775808",
    ),
    "uint": ("18446744073709551615", "+1 -0 18446744073709551616"),
    "double": (
        "1. .1 1_0 1e1_0 0x1p2 0x_1p2 0X.8P+1 1e-999 -Infinity NaN",
        ". 1e 1__0 1_.0 0x1 0x.p1 0x1p99999 1e999 +nan infin",
    ),
    "duration": (
        """0 -0 .5s 5.s 1µs 1ms1m 2562047h47m16.854775807s -9223372036854775808ns
        9223372036854775808ns9223372036854775808ns""",
        "1 00 .s 1d 1h-1m 2562048h 2562047h47m16.854775808s",
    ),
    "timestamp": (
        """2024-02-29T1:00:00Z 2024-01-01T01:00:00,5-24:60 0000-12-31T23:00:00-02:00
        9999-12-31T23:59:59.9999999999999Z""",
        """2023-02-29T00:00:00Z 2024-01-01t00:00:00Z 2024-01-01T24:00:00Z 2024-01-01T00:00:60Z
        2024-01-01T00:00:00+25:00 2024-01-01T00:00:00 0001-01-01T00:00:00+00:01""",
    ),
}


@pytest.mark.parametrize(("expression", "expected"), CASES)
def test_constants(expression: str, expected: str) -> None:
    assert outcome(expression) == expected


@pytest.mark.parametrize("function", TEXTS)
def test_conversions_from_text(function: str) -> None:
    good, bad = (texts.split() for texts in TEXTS[function])
    accepted = [text for text in good + bad if outcome(f"[{function}('{text}')] != []") == "OK"]
    assert accepted == good
