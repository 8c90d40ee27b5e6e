"""Compares the devices that Fit finds with those of Kubernetes' own allocator, from 1.35 on."""

import argparse
import json
import secrets
import sys
from collections import Counter, defaultdict
from random import Random

from kubeverdict.releases import RELEASES
from kubeverdict.releases.versions import since
from kubeverdict.v1 import service_pb2 as api
from tests.differential import go_programs
from tests.differential.scheduling import devices
from tests.scheduling.clusters import fit

_FEATURES = "AdminAccess ConsumableCapacity DeviceTaints PartitionableDevices PrioritizedList"
_MOST_SHOWN = 3


def compare(version, process, rng, count):
    """Counts the outcomes on which both agree, and prints the first of the others."""
    counts = Counter()
    while counts.total() < count:
        pod, cluster = devices.case(rng, True, version)
        if not (question := _question(pod, cluster, version)):
            continue
        gates = {f"DRA{name}": True for name in _FEATURES.split()}
        ours = _ours(fit(pod, *cluster, kubernetes_version=version, feature_gates=gates))
        theirs = _theirs(go_programs.ask(process, question), question)
        if version not in since("1.36") and "error" not in (ours, theirs):  # Pools have no order.
            ours, theirs = sorted(ours), sorted(theirs)
        outcome = "error" if ours == "error" else "fits" if ours else "does not fit"
        counts[outcome if ours == theirs else "different"] += 1
        if ours != theirs and counts["different"] <= _MOST_SHOWN:
            print(f"{json.dumps([pod, *cluster])}\n  kubeverdict: {ours}\n  library: {theirs}")
    return counts


def _question(pod, cluster, version):
    """None if the case has more than unallocated claims, since the rest is not the library's."""
    kinds = defaultdict(dict)
    for each in cluster:
        kinds[each["kind"]][each["metadata"]["name"]] = each
    specs = {name: each["spec"]["spec"] for name, each in kinds["ResourceClaimTemplate"].items()}
    specs |= {name: each["spec"] for name, each in kinds["ResourceClaim"].items()}
    entries = [entry["name"] for entry in pod["spec"]["resourceClaims"]]
    if "limits" in json.dumps(pod) or "nonesuch" in json.dumps(specs) or set(entries) - set(specs):
        return None
    allocations = (
        c["status"]["allocation"] for c in kinds["ResourceClaim"].values() if "status" in c
    )
    results = (result for each in allocations for result in each["devices"]["results"])
    is_fractional = any(g.name == "DRAFractionalCapacityRange" for g in RELEASES[version].gates)
    return {
        "features": dict.fromkeys(_FEATURES.split(), True)
        | {"fractionalCapacityRange": is_fractional},
        "nodes": list(kinds["Node"].values()),
        "classes": list(kinds["DeviceClass"].values()),
        "slices": list(kinds["ResourceSlice"].values()),
        "held": [result for result in results if not result.get("adminAccess")],
        "claims": [{"metadata": {"name": name}, "spec": specs[name]} for name in entries],
    }


def _ours(reply):
    assert reply.outcome not in (api.FIT_OUTCOME_UNSPECIFIED, api.FIT_OUTCOME_UNDECIDED), reply
    if reply.outcome == api.FIT_OUTCOME_ERROR:
        return "error"
    return {
        node.name: [(each.claim, each.request, each.pool, each.device) for each in node.devices]
        for node in reply.feasible
    }


def _theirs(answers, question):
    if any(answer["error"] for answer in answers.values()):
        return "error"
    return {
        node: [
            (claim["metadata"]["name"], each["request"], each["pool"], each["device"])
            for claim, allocation in zip(question["claims"], answer["allocations"], strict=True)
            for each in allocation["devices"]["results"]
        ]
        for node, answer in answers.items()
        if answer["allocations"]
    }


def main():
    parser = argparse.ArgumentParser(prog=f"python -m {__spec__.name}", description=__doc__)
    parser.add_argument("--cases", type=int, default=5000, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="default: any")
    parser.add_argument("--release", help=f"of {go_programs.MODULE}; default: that of go.mod")
    arguments = parser.parse_args()
    with go_programs.running("allocheck", arguments.release) as (version, process):
        print(f"Kubernetes {version}, seed {arguments.seed}", flush=True)
        counts = compare(version, process, Random(arguments.seed), arguments.cases)
    print(", ".join(f"{outcome}: {count:,}" for outcome, count in counts.most_common()))
    sys.exit(1 if counts["different"] else 0)


if __name__ == "__main__":
    main()
