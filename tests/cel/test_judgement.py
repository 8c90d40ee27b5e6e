import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kubeverdict.cel import MAX_LENGTH, Literal, judge
from tests.cel.outcome import outcome
from tests.differential.expressions import expression, smaller


def literals(source: str) -> tuple[Literal, ...]:
    return judge(source, multiple_allocations=False).literals


def test_literals_come_in_order_with_their_places() -> None:
    source = "device.capacity['a/b'].m.isLessThan(quantity('24GB'))\n|| semver('1.02') != null"
    assert literals(source) == (
        Literal("domain", "a/b", "line 1, column 17"),
        Literal("quantity", "24GB", "line 1, column 46"),
        Literal("semver", "1.02", "line 2, column 11"),
    )


@pytest.mark.parametrize(
    ("source", "texts"),
    [
        ("device.attributes['d']['name']", ["d"]),
        ("device.attributes[?'d'].optMap(m, m).hasValue()", ["d"]),
        ("cel.bind(a, device.attributes, cel.bind(b, a, b['d'].x))", ["d"]),
        ("cel.bind(d, device, d.attributes['d'].x)", ["d"]),
        ("cel.bind(a, device.attributes, [{'k': true}].all(a, a['k']))", []),
        ("{'k': device.attributes[device.driver]}['k'].x", []),
        ("semver('v1', true) != semver('1' + '')", []),
        ("isQuantity('x') || isSemver('x')", []),
        ("quantity('refused')", []),
    ],
)
def test_which_literals_are_reported(source: str, texts: list[str]) -> None:
    assert [literal.text for literal in literals(source)] == texts


@pytest.mark.parametrize(
    "source",
    [
        "optional.of(1)" + ".optMap(x, x)" * 200 + ".hasValue()",
        "[1]" + ".map(x, {x: x})" * 200 + " == []",
        "optional.of(''.matches('" + "(a)" * 3000 + "'))" + ".optMap(x, x)" * 8 + ".hasValue()",
        " " * MAX_LENGTH + "true",
    ],
    ids=["repeated receiver", "doubling type", "repeated pattern", "too long"],
)
def test_work_is_bounded(source: str) -> None:
    assert outcome(source) == "TOO_COMPLEX"


@pytest.mark.parametrize(
    "term", ["1<2", "device.attributes['d'].exists(k,v,v=='a')", "device.attributes.map(x,x)!=[]"]
)
def test_the_bound_leaves_room_for_the_longest_plain_expression(term: str) -> None:
    assert outcome("||".join([term] * (MAX_LENGTH // (len(term) + 2)))) == "OK"


def test_the_deepest_expression_fits_on_a_thread() -> None:
    source = "cel.bind(b,true," + "b||b||b&&b&&![b].exists_one(x," * 247 + "b" + ")" * 248
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(outcome, source).result() == "OK"


def assert_printable(source: str) -> None:
    if problem := judge(source, multiple_allocations=True, stored=True).problem:
        assert problem.message.isprintable()
        assert len(problem.message) < 800


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(st.sampled_from("'\"\\rb0x.e-!?:()[]{}, \n\ud800é") | st.characters()))
def test_any_text_is_judged(source: str) -> None:
    assert_printable(source)


def test_about_half_of_generated_expressions_are_valid() -> None:
    rng = random.Random(0)
    sources = [expression(rng) for _ in range(500)]
    for source in sources:
        assert_printable(source)
    assert 200 < sum(outcome(source) == "OK" for source in sources) < 300


def test_shrinking_reaches_the_faulty_part() -> None:
    source = "device.driver == 'a' && (true || int('x') > size([1, 2]))"
    while shorter := next((each for each in smaller(source) if outcome(each) == "PLAN"), None):
        assert len(shorter) < len(source)
        source = shorter
    assert source == "int('')>size('')"
