"""The short cut through YAML reads exactly what the full reader does."""

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from kubeverdict.decoding.yaml_lines import read_plain_yaml
from kubeverdict.decoding.yaml_text import read_yaml, split_yaml
from tests.cli.manifests import DEPLOYMENT
from tests.support import recorded

KEYS = ["a: ", "b: ", "c: ", "d:", "a:", "", "y: ", "1: ", "<<: ", '"a": ', "? ", "a :", "e:  "]
VALUES = [
    *["x", "x y", "x # c", "x#c", "x:", "x: y", "x:y", "x ", "é", "\t", "", " ", "# c", "#"],
    *["1", "010", "1e3", "1_0", "0x1F", "1.0", "no", "null", "~", ".inf", "-1", "-", "- x", "?"],
    *['"1"', '"a\\n"', '"a # b"', '"a', 'a"', "'a'", "'a", '""', '"a" b', "%x", "@x", "`x"],
    *["[]", "{}", "[a, b]", "{a: 1}", "{a: 1, a: 2}", "[a,", "]", "[&n a, *n]", "[&n a]", "*n"],
    *[
        "|",
        "|+",
        "|1",
        ">-",
        "&n",
        "&n x",
        "!!str 1",
        "!!map",
        "{{ x }}",
        "---",
        "...",
        "--- a",
        "%YAML 1.1",
    ],
]
lines = st.tuples(
    st.sampled_from(["", "", "  ", "  ", "    ", " ", "   "]),
    st.sampled_from(["", "", "", "- ", "- ", "-   ", "-"]),
    st.sampled_from(KEYS[:5]) | st.sampled_from(KEYS),
    st.sampled_from(["", "x"]) | st.sampled_from(VALUES),
).map("".join)


def places(value, place=()):
    yield place
    if isinstance(value, dict | list):
        for step in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[step], (*place, step))


def summary(found):
    positions = [found.position(place) for place in places(found.value)]
    return repr(found.value), found.size, list(found.repeats), positions


def assert_alike(text):
    for part, line in split_yaml(text):
        if quick := read_plain_yaml(part, 128, line):
            assert summary(quick) == summary(read_yaml(part, len(part), 10**6, 128, line))


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.lists(lines, max_size=5))
def test_any_lines(some):
    assert_alike("\n".join(["top:", *some]))


@pytest.mark.parametrize(
    "layout", ["a: X", "a:\n- X", "a:\n- b: X\n  # c\n  c: d", "a: X\n  b\n\n", "X"]
)
def test_every_value(layout):
    for value in VALUES:
        assert_alike(f"first: 1\n---\n{layout.replace('X', value)}\n")


def test_recorded_objects():
    assert_alike(yaml.safe_dump_all(case["object"] for case in recorded("reports")))


@pytest.mark.parametrize(
    "text", [DEPLOYMENT, "a:\n- b: folded\n    line\n  c: |\n    d: e\n\n    # f\ng: 1\n"]
)
def test_ordinary_manifests_take_the_short_cut(text):
    assert read_plain_yaml(text, 128, 1).value == yaml.safe_load(text)
