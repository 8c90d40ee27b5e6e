"""A message about a name says which part of it is at fault."""

import pytest

from kubeverdict.validators.common.names import QUALIFIED_NAME, SUBDOMAIN, any_case
from tests.validators.pods.objects import verdict_on

FAULTS = [
    (SUBDOMAIN, "a..b", 'contains ".."'),
    (SUBDOMAIN, "a-.b", 'contains "-."'),
    (SUBDOMAIN, "a.", 'ends with "."'),
    (QUALIFIED_NAME, "a b", 'contains " "'),
    (QUALIFIED_NAME, "x" * 64, "is 64 characters long"),
    (QUALIFIED_NAME, "a/b/c", "has more than one '/'"),
    (QUALIFIED_NAME, "/a", "has a prefix that is empty"),
    (QUALIFIED_NAME, "Example.com/a", 'has a prefix that contains "E"'),
    (QUALIFIED_NAME, "x" * 254 + "/a", "has a prefix that is 254 characters long"),
    (QUALIFIED_NAME, "a/", "has a name after its '/' that is empty"),
    (any_case(QUALIFIED_NAME), "A/-b", "has a name after its '/' that starts with \"-\""),
]


@pytest.mark.parametrize(("format", "text", "fault"), FAULTS)
def test_fault(format, text, fault):
    assert not format.matches(text)
    assert format.fault(text) == fault


@pytest.mark.parametrize(
    ("spec", "opening"),
    [
        ({"nodeSelector": {"a b": "c"}}, "spec.nodeSelector: each key must be"),
        ({"nodeSelector": {"a": "b c"}}, "spec.nodeSelector: each value must be"),
        ({"tolerations": [{"key": "a", "value": "-"}]}, "spec.tolerations[0].operator: the value"),
        ({"nodeName": "N"}, "spec.nodeName: must be"),
    ],
)
def test_a_message_names_the_part_that_its_path_does_not(spec, opening):
    (violation,) = verdict_on("Pod", spec).violations
    assert f"{violation.field}: {violation.message}".startswith(opening)
