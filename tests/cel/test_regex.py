import pytest

from tests.cel.outcome import outcome

GOOD = r"""
    ^a100.*$ a|| () (?) (?i-s:a) a(?i)* a*(?i)* ^* a*? a{2,} a{,2} a{02} { ] (?P<n>a)(?<n>b)
    (a{10}){100} ((a{1000}){0}){2} \pL{1000} \p{Letter} \p{greek} \P{^Lu} \p{Any} \Q(\E \Q(
    []a] [^]] [a-] [\d-x] [[:^alpha:]] [[:word] [\x00-\x{10FFFF}] \0 \12 \_ \A\b\B\z
"""
BAD = r"""
    ( ) * a** a|* (*) (?i)* \Q\E* a{1001} a{2,1} a{2}{2} (a{10}){101} (?=a) (?<!a) (?-) (?x)
    (?P<é>a) (?P<>a) [ [] [z-a] [a-\d] [\b] [[:bad:]] \ \1 \8 \C \Z \E \é \x4 \x{110000}
    \pX \p{ \p{Latn} \p{Old_Italic}
"""


def matching(pattern: str) -> str:
    return outcome(f"''.matches(r'{pattern}')")


@pytest.mark.parametrize("pattern", GOOD.split())
def test_accepted(pattern: str) -> None:
    assert matching(pattern) == "OK"


@pytest.mark.parametrize("pattern", BAD.split())
def test_refused(pattern: str) -> None:
    assert matching(pattern) == "LITERAL"


def test_depth() -> None:
    assert matching("(" * 999 + "a" + ")" * 999) == "OK"
    assert matching("(" * 1000 + "a" + ")" * 1000) == "LITERAL"
    assert matching("(?:" * 1001 + "a" + ")" * 1001) == "OK"


def test_size() -> None:
    assert matching("(?:" + "a" * 3355 + "){1000}") == "OK"
    assert matching("(?:" + "a" * 3356 + "){1000}") == "LITERAL"
