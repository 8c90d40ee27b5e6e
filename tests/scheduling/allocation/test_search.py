"""Searches that take kube-scheduler too long, and the limit on ours."""

from bisect import bisect

import pytest

from kubeverdict.engine.limits import Limits
from kubeverdict.v1 import service_pb2 as api
from tests.scheduling.allocation.objects import OWN, claim, device, fit_on_a, gpus, request, slice_
from tests.scheduling.clusters import node

NUMA = "example.com/numa"
NUMBERED = [device(f"gpu-{n}", {"index": n, NUMA: n % 4}) for n in range(60)]
HOPELESS = {
    "one more than there are": (claim(request(count=31)), gpus(30), "count"),
    "one more than a domain has": (
        claim(request(count=16), constraints=[{"matchAttribute": NUMA}]),
        NUMBERED,
        "constraint",
    ),
    "more than there are values": (
        claim(request(count=5), constraints=[{"distinctAttribute": NUMA}]),
        NUMBERED,
        "constraint",
    ),
    "the last request matches nothing": (
        claim(request(count=30), request(f"{OWN}.index < 0", name="last")),
        NUMBERED,
        "selector",
    ),
    "each request takes one of too few": (
        claim(*(request(f"{OWN}.index < 31", name=f"r{n}") for n in range(32))),
        NUMBERED,
        "together",
    ),
}


def rules(reply):
    return [(each.reason.rule, list(each.nodes)) for each in reply.exclusions]


@pytest.mark.parametrize(("wanted", "devices", "rule"), HOPELESS.values(), ids=HOPELESS)
def test_counting_settles_a_hopeless_search(wanted, devices, rule):
    reply = fit_on_a(wanted, slice_("a", devices))
    assert rules(reply) == [(f"fit.claim.{rule}", ["a"])]


def test_an_early_request_leaves_what_a_later_one_needs():
    wanted = claim(request(count=16), request(f"{OWN}.index < 16", name="low", count=16))
    (feasible,) = fit_on_a(wanted, slice_("a", NUMBERED)).feasible
    assert [each.device for each in feasible.devices] == [
        f"gpu-{n}" for n in (*range(16, 32), *range(16))
    ]


def test_all_breaks_a_constraint_only_once_the_first_device_is_left_to_it():
    """The first and the last device are alike, but for their places."""
    domains = [device(f"gpu-{n}", {"index": n, NUMA: n % 2}) for n in range(3)]
    wanted = claim(
        request(f"{OWN}.index != 1"),
        request(name="all", allocationMode="All"),
        constraints=[{"matchAttribute": NUMA, "requests": ["all"]}],
    )
    assert rules(fit_on_a(wanted, slice_("a", domains))) == [("fit.claim.error.constraint", ["a"])]


def test_a_search_at_its_limit_is_undecided():
    limits = Limits(search_steps=500)
    reply = fit_on_a(claim(request(count=30)), slice_("a", NUMBERED), limits=limits)
    assert (reply.outcome, reply.condition.status) == (api.FIT_OUTCOME_UNDECIDED, "Unknown")
    assert rules(reply) == [("fit.claim.undecided", ["a"])]
    assert "--max-search-steps from 500" in reply.exclusions[0].reason.message


def test_an_explanation_at_its_limit_keeps_the_answer():
    wanted = claim(request(count=5), request(name="more", count=4))
    cluster = [slice_("all", NUMBERED[:8], allNodes=True), *map(node, "bcd")]
    cluster.append(slice_("other", gpus(128), "other.example.com", allNodes=True))

    def within(steps):
        return fit_on_a(wanted, *cluster, limits=Limits(search_steps=steps))

    least = bisect(range(10**5), 0, key=lambda n: within(n).outcome != api.FIT_OUTCOME_UNDECIDED)
    assert within(least).outcome == api.FIT_OUTCOME_DOES_NOT_FIT
    assert "d" in dict(rules(within(least)))["fit.claim.unexplained"]
