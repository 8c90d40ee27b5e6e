"""Holds the allocator to a checker that shares none of its rules."""

from collections import Counter
from random import Random

import pytest

from kubeverdict.v1 import service_pb2 as api
from tests.differential.scheduling import devices
from tests.scheduling.allocation.legality import Rules, faults, follows_a_defect
from tests.scheduling.clusters import fit
from tests.support import ALPHA_GATES, recorded

_MOST_TRIES = 2000


def ask(pod, cluster, gates_open):
    return fit(pod, *cluster, feature_gates=ALPHA_GATES if gates_open else {})


def test_the_allocations_of_the_recorded_cases_are_legal():
    checked = 0
    for case in recorded("allocation"):
        pod, cluster, gates_open = case["object"], case["cluster"], case["profile"] == "1.34-gates"
        reply = ask(pod, cluster, gates_open)
        assert not list(faults(pod, cluster, reply, gates_open)), case["id"]
        checked += sum(bool(node.devices) for node in reply.feasible)
    assert checked > 500


def check_fresh_cases(rng, count, gates_open):
    """Counts the nodes that have an allocation, and those that brute force finds none for."""
    confirmed = Counter()
    for _ in range(count):
        pod, cluster = devices.case(rng, gates_open, avoids_defects=False)
        reply = ask(pod, cluster, gates_open)
        assert reply.outcome not in (api.FIT_OUTCOME_UNSPECIFIED, api.FIT_OUTCOME_UNDECIDED), reply
        if follows_a_defect(reply):
            continue
        assert not list(faults(pod, cluster, reply, gates_open)), (pod, cluster)
        confirmed["legal"] += len(reply.feasible)
        if reply.outcome == api.FIT_OUTCOME_ERROR:
            continue
        elsewhere = ("fit.resource", "fit.claim.missing", "fit.claim.class.missing")
        skipped = {
            n for e in reply.exclusions if e.reason.rule.startswith(elsewhere) for n in e.nodes
        }
        for node in {node for each in reply.exclusions for node in each.nodes} - skipped:
            found = Rules(pod, cluster, node, gates_open).has_allocation(_MOST_TRIES)
            assert not found, (node, pod, cluster)
            confirmed["none"] += found is False
    return confirmed


@pytest.mark.parametrize("gates_open", [False, True])
def test_fresh_clusters_agree_with_brute_force(gates_open):
    confirmed = check_fresh_cases(Random(1), 300, gates_open)
    assert min(confirmed["legal"], confirmed["none"]) > 100


def test_the_checker_notices_a_wrong_device():
    rng = Random(2)
    unseen = {"does not select", "is in use", "is tainted", "is broken", "is overdrawn"}
    for _ in range(300):
        pod, cluster = devices.case(rng, True, avoids_defects=False)
        reply = ask(pod, cluster, True)
        for device in (device for node in reply.feasible for device in node.devices[-1:]):
            device.device = f"{device.device[:-1]}{rng.randint(0, 2)}"
        noticed = "\n".join(faults(pod, cluster, reply, True))
        if not (unseen := {words for words in unseen if words not in noticed}):
            break
    assert not unseen
