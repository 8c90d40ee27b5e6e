import pytest

from tests.cel.outcome import outcome, rows

CASES = rows(
    OK=r"""
        0x1F == 31 && 0x1Fu == 31U && .5 < 1e3
        -9223372036854775808 == -0x8000000000000000
        18446744073709551615u > 0u
        00000000000000000000000000000000001 == - 1
        1e-999 == 0.0
        1 -1 == 1--1
        1in[1]
        !!true && !!!false
        [,] == [1,] && {,} == {1: 2,}
        '''it's''' == "it's"
        ''''a''' == ''''''
        r'\' == '\\\a\?\`\101\X41\u00e9\U0001F600'
        bR'\d' == B'é\377'
        '//' == '' // it's a comment
        .device.driver == .string(1)
        .optional.of(1).hasValue()
        device.attributes['d'].if
        has(has(device.driver))
        [1].all((x), true)
        google . protobuf . Duration{seconds: 1, ?nanos: optional.of(1),} != null
    """,
    SYNTAX=r"""
        0X1F == 31
        9223372036854775808 > 0
        --9223372036854775808 > 0
        18446744073709551616u > 0u
        1e999 > 0.0
        1. > 0.0
        1٣ == 1
        !-device
        -!true
        [1,,] == []
        [,1] == []
        size('a',) == 1
        rb'a' == b'a'
        '''a'''' == ''
        'a == ''
        '\d' == ''
        '\400' == ''
        '\ud800' == ''
        '\U00110000' == ''
        b'\u00e9' == b''
        /* comment */ true
        device.`driver` == ''
        device.attributes['d'].in
        device.attributes['d'].true
        device.?size()
        namespace == ''
        true ? true ? true : true : true
        (google.protobuf.Duration){} != null
        .has(device.driver)
        has(device)
        has(device.?driver)
        [1].all(1, true)
        [1].all(x, x, true)
        [1].all(__result__, true)
    """,
)


@pytest.mark.parametrize(("expression", "expected"), CASES)
def test_syntax(expression: str, expected: str) -> None:
    assert outcome(expression) == expected


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("", "SYNTAX"),
        ("// nothing", "SYNTAX"),
        ("true // a\n\t&&\r\n\ftrue", "OK"),
        ("true\v", "SYNTAX"),
        ("\ufefftrue", "SYNTAX"),
        ("'a\nb' == ''", "SYNTAX"),
        ("'''a\nb''' == '\0'", "OK"),
    ],
)
def test_white_space(expression: str, expected: str) -> None:
    assert outcome(expression) == expected


@pytest.mark.parametrize(
    ("opener", "core", "closer", "deepest"),
    [
        ("(", "true", ")", 249),
        ("bool(", "true", ")", 249),
        ("true && !(", "true", ")", 249),
        ("cel.bind(x, 1, ", "true", ")", 249),
        ("[1].exists(x, ", "false", ")", 249),
        ("true ? true : ", "true", "", 249),
        ("true == (", "true", ")", 124),
        ("0 < 1 + 2 * size([", "true", "])", 62),
        ("false ? true : true == (", "true", ")", 124),
        ("", "true", " == true", 250),
    ],
)
def test_depth(opener: str, core: str, closer: str, deepest: int) -> None:
    def nested(depth: int) -> str:
        return opener * depth + core + closer * depth

    assert outcome(nested(deepest)) == "OK"
    assert outcome(nested(deepest + 1)) == "SYNTAX"


def test_logical_chains_have_no_depth() -> None:
    assert outcome("true" + "&&true||true" * 800) == "OK"
