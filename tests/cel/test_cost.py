"""Each figure is the one at which kube-apiserver 1.34.3 changes its verdict."""

import pytest

from tests.cel.outcome import compiled, outcome

COSTS = {
    "true": 0,
    "device.driver == 'gpu.example.com'": 4,
    "has(device.attributes['d'].x)": 3,
    "device.attributes['d'].x.y == 1": 5,
    "device.attributes[?'d'].?x.hasValue()": 5,
    "device.capacity['d'].m == quantity('4Gi')": 6,
    "device.driver in ['a', 'b', 'c']": 15,
    "(true ? device.driver : 'a').contains('0123456789a')": 16,
    "(device.driver + device.driver).matches('^a.*b$')": 43,
    "matches(device.driver, '^a.*b$')": 3,
    "string(device.attributes['d'].x).contains('a')": 18,
    "bytes(device.driver) < bytes(strings.quote(device.driver))": 57,
    "device.driver.replace('', 'ab').replace('abc', 'a').replace('ab', 'abc').contains('a')": 122,
    "device.driver.findAll('a').all(x, true)": 199,
    "device.driver.split('.', 3).exists_one(x, true)": 23,
    "[1, 2, 3].isSorted() && device.driver.indexOf('a') > 0": 23,
    "sets.equivalent([1, 2], [1, 2, 3])": 33,
    "cidr('192.0.2.0/24').containsCIDR('192.0.2.0/25') && ip.isCanonical(device.driver)": 26,
    "format.uuid().validate(device.driver).hasValue() && format.uri() == format.uri()": 237,
    "url('a') == url(device.driver)": 17,
    "device.attributes.d.x.group('').resource('').labelSelector('a').check('').allowed()": 350068,
    "{'a': device.driver}['a'].contains('a')": 40,
    "['a'].map(x, x + device.driver).filter(x, true)[0].contains('a')": 75,
    "[1, 2].transformMap(i, v, v).all(k, true)": 56,
    "optional.of(device.driver).optMap(x, 1).hasValue()": 20,
    "google.protobuf.Duration{seconds: 1} == duration('1s')": 42,
    "device.attributes['d'].exists(k, k.contains('a'))": 292,
    "device.attributes['d'].exists(k, v, k.contains('a'))": 388,
    "cel.bind(m, device.attributes['d'], m.exists(k, m[k] == 1 && k.contains('a')))": 527,
    "cel.bind(x, 'abc', x + '').contains('a')": 13,
    "cel.bind(x, device.driver, x).contains('a')": 20,
    "{'device': {'driver': 'x'}}.device.driver.contains('a')": 69,
    "[].all(x, dyn(x).contains('a'))": 11,
}
STORED_COSTS = {
    "[1, 2, 3].slice(1, 3).reverse().all(x, true)": 43,
    "[[1], [2]].flatten(3) == lists.range(5)": 64,
    "['a', 'b', 'c'].sort().distinct() == []": 223,
    "[1, 2, 3].sortBy(x, -x) == []": 114,
}
UNBOUNDED = [
    "['a', 'b'].max() == 'b'",
    "['a', 'b'].join() == ''",
    "string(1).contains('a')",
    "type(device.attributes['d'].x) == string",
    "device.attributes.d.all(k, true)",
    "device.attributes['d'].?x.orValue('').contains('a')",
    "cel.bind(x, 'abc', x).contains('a')",
    "cel.bind(__result__, 'abc', __result__ + '').charAt(0).contains('a')",
    "'' in ''.split('', -1)",
]


@pytest.mark.parametrize(("expression", "cost"), (COSTS | STORED_COSTS).items())
def test_cost(expression: str, cost: int) -> None:
    program = compiled(expression, stored=True)
    assert (program.accepted, program.cost) == (True, cost)


@pytest.mark.parametrize("expression", UNBOUNDED)
def test_unknown_sizes(expression: str) -> None:
    assert outcome(expression) == "COST"


def test_limit() -> None:
    assert outcome("'' in ''.split('', 1000000)") == "OK"
    assert outcome("'' in ''.split('', 1000001)") == "COST"


def test_cost_saturates() -> None:
    assert compiled("dyn(1).x.all(a, dyn(1).x.all(b, true))").cost == 2**64 - 1
