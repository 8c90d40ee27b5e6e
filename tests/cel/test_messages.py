import pytest

from tests.cel.outcome import compiled


def message(expression: str) -> str:
    return compiled(expression).message


def test_says_what_where_and_how_to_mend() -> None:
    assert message("true &&\n  device.drivr == 'a'\n") == (
        "device has no field `drivr`; did you mean `driver`? (line 2, column 10, at `drivr == 'a'`)"
    )


def test_callers_text_is_cut_and_escaped() -> None:
    assert message("true '\x1b[2J\u2028" + "a" * 5000 + "'") == (
        r"expected an operator, not `'\x1b[2J\u2028aaaaaaaaaaaaaaaaaaaaaaaaaa...` "
        r"(line 1, column 6, at `'\x1b[2J\u2028aaaaaaaaaaaaaaaaaaaaaaaaaa...`)"
    )


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("", "the expression is empty"),
        ("(true", "ends where `)` should follow (line 1, column 6, at the end)"),
        ("device.driver = 'a'", "compare with `==`"),
        ("true and true", "write `&&`"),
        ("not true", "negate with `!`"),
        ("if", "write condition ? a : b"),
        ("device.driver == 'a", "no closing quote"),
        ("device.driver == \u201ca\u201d", "use straight quotes"),
        (r"device.driver.matches('\d')", "double the backslash"),
        ("device.driver.matches('*a')", "for any text, write .*"),
        ("driver == 'a'", "write device.driver"),
        ("devices.driver == 'a'", "did you mean `device`?"),
        ("device.vendor == 'a'", "it has driver, attributes['domain'] and capacity['domain']"),
        ("device.allowMultipleAllocations", "needs the feature gate DRAConsumableCapacity"),
        ("device['driver'] == 'a'", "name a field"),
        ("device.driver.size > 1", "write size()"),
        ("device.driver.startswith('a')", "did you mean `startsWith`?"),
        ("optional.off(1)", "did you mean `optional.of`?"),
        ("startsWith(device.driver, 'a')", "write x.startsWith(...)"),
        ("quantity('1').sign() > 0", "write sign(x)"),
        ("[1].all(x)", "all() takes 2 or 3 argument(s), not 1"),
        ("''.contains(1)", "there is no string.contains(int); there is string.contains(string)"),
        ("device.capacity['d'].m > quantity('1')", "write a.compareTo(quantity('4Gi')) > 0"),
        ("device.capacity['d'].m > 4Gi", "write a quantity as quantity('4Gi')"),
        ("device.attributes['d'].v >= semver('1')", "write a.compareTo(semver('1.2.3')) >= 0"),
        ("1 == 1.0", "convert one side"),
        ("true ? 1 : 'a'", "both branches must have one type, not int and string"),
        ("true && 1", "a condition must be a bool, not int"),
        ("has(device.attributes['d'])", "write 'b' in a"),
        ("device.attributes['d'].x.y", "add `== true`"),
        ("duration('1d') != null", "in the units h, m, s"),
        ("'' in ''.split('', 2000000)", "cost is 2,000,000, and the limit is 1,000,000"),
        ("true && string(1).contains('a')", "is unknown; use a literal"),
        ("true && string(1).contains('a')", "column 19"),
        ("type(device.attributes['d'].x) == string", "write type(x) in [string]"),
    ],
)
def test_advice(expression: str, words: str) -> None:
    assert words in message(expression)
