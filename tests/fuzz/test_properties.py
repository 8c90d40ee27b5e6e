"""Seeded property tests: any input gets a sound answer, and all forms of an object agree."""

import copy

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.conformance.forms import FORMS
from tests.fuzz import targets
from tests.support import ALPHA_GATES, judge, recorded

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=300,
    suppress_health_check=list(HealthCheck),
)
OBJECTS = [
    case["object"]
    for suite in ("classic", "dra", "scheduling")
    for case in recorded(suite)[::20]
    if case["valid"] and len(str(case["object"])) < 3000
]
TOKENS = [*"{}[]:,-?&*!|>'\"#%\t\n ", "<<", "---", "...", "a", "1", "\\u", "\r", "é", "\x85"]
values = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**53), 2**53) | st.just(0.5) | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3)
    ),
    max_leaves=4,
)


def slots(value):
    for step in value if isinstance(value, dict) else range(len(value)):
        if step not in ("apiVersion", "kind"):
            yield value, step
            if isinstance(value[step], dict | list):
                yield from slots(value[step])


@st.composite
def changed_objects(draw):
    value = copy.deepcopy(OBJECTS[draw(st.integers(0, len(OBJECTS) - 1))])
    for _ in range(draw(st.integers(1, 3))):
        choices = list(slots(value))
        holder, step = choices[draw(st.integers(0, len(choices) - 1))]
        holder[step] = draw(st.text(max_size=8) if isinstance(holder[step], str) else values)
    return value


@st.composite
def spliced(draw, form, pieces):
    sent = FORMS[form](OBJECTS[draw(st.integers(0, len(OBJECTS) - 1))])
    whole = sent.manifest or sent.kubernetes_protobuf or sent.SerializeToString()
    start = draw(st.integers(0, len(whole)))
    return whole[:start] + draw(pieces) + whole[start + draw(st.integers(0, 4)) :]


soup = st.lists(st.sampled_from(TOKENS), max_size=12).map("".join)


@seeded
@given(st.text() | soup | spliced("json", soup) | spliced("yaml", soup))
def test_any_text(text):
    targets.any_text(text)


@seeded
@given(
    st.binary()
    | spliced("typed", st.binary(max_size=4))
    | spliced("protobuf", st.binary(max_size=4))
)
def test_any_bytes(data):
    targets.any_bytes(data)


@seeded
@given(changed_objects())
def test_all_forms_agree(value):
    answers = {}
    for name, form in FORMS.items():
        if sent := form(value):
            verdict = judge(sent, feature_gates=ALPHA_GATES)
            targets.check_sound(verdict)
            answers[name] = sorted((v.field, v.rule, v.message) for v in verdict.violations)
    assert answers == dict.fromkeys(answers, answers["json"])
