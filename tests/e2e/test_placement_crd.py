"""A real kube-apiserver, given the Placement schema in a CRD, decides as the validator does."""

import time

import pytest

from kubeverdict.v1 import service_pb2 as api
from kubeverdict.validators.placement.schema import placement_schema
from tests import apiserver
from tests.support import judge, recorded

CRD = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "widgets.example.com"},
    "spec": {
        "group": "example.com",
        "scope": "Namespaced",
        "names": {"kind": "Widget", "plural": "widgets"},
        "versions": [
            {
                "name": "v1",
                "served": True,
                "storage": True,
                "schema": {
                    "openAPIV3Schema": {
                        "type": "object",
                        "properties": {"placement": placement_schema()},
                    }
                },
            }
        ],
    },
}
LONGEST_PREFIX = ("a" * 49 + ".") * 5 + "aaa"
HARD = {"whenUnsatisfiable": "DoNotSchedule"}
SOFT = {"whenUnsatisfiable": "ScheduleAnyway"}


def spread(*rules):
    return {"spread": [{"topologyKey": "zone", **rule} for rule in rules]}


OWN_CASES = {
    "unknown whenUnsatisfiable": spread({"whenUnsatisfiable": "Never"}),
    "empty whenUnsatisfiable": spread({"whenUnsatisfiable": ""}),
    "null whenUnsatisfiable": spread({"whenUnsatisfiable": None}),
    "scope in lower case": spread({"scope": "role"}),
    "unknown nodeAffinityPolicy": spread({"nodeAffinityPolicy": "Honour"}),
    "unknown nodeTaintsPolicy": spread({"nodeTaintsPolicy": "Always"}),
    "unknown field": spread({"maxskew": 1}),
    "null rule": {"spread": [None]},
    "no key": {"spread": [{"maxSkew": 1}]},
    "null key": spread({"topologyKey": None}),
    "longest key": spread({"topologyKey": f"{LONGEST_PREFIX}/{'n' * 63}"}),
    "prefix one too long": spread({"topologyKey": f"{LONGEST_PREFIX}a/n"}),
    "name one too long": spread({"topologyKey": f"a/{'n' * 64}"}),
    "key ends in a newline": spread({"topologyKey": "zone\n"}),
    "largest maxSkew": spread({"maxSkew": 2**31 - 1}),
    "maxSkew past int32": spread({"maxSkew": 2**31}),
    "maxSkew as text": spread({"maxSkew": "1"}),
    "minDomains past int32": spread({"minDomains": 2**31, **HARD}),
    "null minDomains in a soft rule": spread({"minDomains": None}),
    "repeat through the default": spread({}, SOFT),
    "repeat of a hard rule": spread(HARD, {"topologyKey": "rack"}, HARD),
    "one key, hard and soft": spread(HARD, SOFT),
    "eight longest keys": spread(
        *({"topologyKey": f"{LONGEST_PREFIX}/{n * 63}"} for n in "abcdefgh")
    ),
}
CASES = {case["id"]: case["object"] for case in recorded("placement")} | OWN_CASES


def widget(placement):
    header = {"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "a"}}
    return header | {"placement": placement}


@pytest.fixture(scope="module")
def kube():
    with apiserver.start(frugal=True) as server:
        server.store(CRD)
        deadline = time.monotonic() + 60
        while not server.create(widget({}))["valid"]:
            assert time.monotonic() < deadline, "the CRD was not served"
            time.sleep(0.1)
        yield server


@pytest.mark.parametrize("name", CASES)
def test_the_schema_decides_as_the_validator_does(kube, name):
    theirs = kube.create(widget(CASES[name]))
    ours = judge(CASES[name], fragment="Placement")
    assert theirs["code"] in (201, 400, 422)
    assert theirs["valid"] == (ours.outcome == api.OUTCOME_VALID), theirs.get("message")
