"""What Fit says about claims that stay unallocated, for the causes that people report most."""

import pytest

from kubeverdict.v1 import service_pb2 as api
from tests.scheduling.allocation.objects import (
    OWN,
    asking_for,
    claim,
    device,
    device_class,
    fit_on_a,
    gpus,
    holding,
    named,
    request,
    selectors,
    slice_,
    template,
    templated,
)
from tests.scheduling.clusters import node, pod

ROOT, NIC = "resource.kubernetes.io/pcieRoot", "nic.example.com"
SAME_ROOT = [{"matchAttribute": ROOT}]
HOT = {"key": "example.com/hot", "effect": "NoSchedule"}
REQUEST = "spec.devices.requests[0].exactly"


def link(**policy):
    capacity = {"value": "10G", **({"requestPolicy": policy} if policy else {})}
    return device("link", allowMultipleAllocations=True, capacity={"bandwidth": capacity})


def wanting(**amounts):
    return claim(request(capacity={"requests": amounts}))


def partition(name, memory):
    counters = {"memory": {"value": memory}}
    return device(name, consumesCounters=[{"counterSet": "card", "counters": counters}])


def with_nic(gpu_attributes, nic_attributes):
    return [
        device_class("nic", NIC),
        slice_("a", gpus(2, gpu_attributes)),
        slice_("a", [device("nic-0", nic_attributes)], NIC),
    ]


CARD = slice_(
    "a",
    [partition("half", "20Gi"), partition("whole", "40Gi")],
    sharedCounters=[{"name": "card", "counters": {"memory": {"value": "40Gi"}}}],
)
STEPS = {"default": "1G", "validRange": {"min": "1G", "step": "2G", "max": "7G"}}
SHARE = {"shareID": "00000000-0000-4000-8000-000000000000", "consumedCapacity": {"bandwidth": "7G"}}
GPU_AND_NIC = claim(request(), request(name="nic", of="nic"), constraints=SAME_ROOT)

CASES = {
    "no driver publishes anything": (
        claim(request()),
        [],
        "driver",
        f"{REQUEST}.deviceClassName",
        'request "gpu" needs 1 device of the class "gpu", but no ResourceSlice of the driver '
        '"gpu.example.com" offers these nodes any; check that the driver runs, and that the '
        "snapshot has the resourceslices",
    ),
    "the driver publishes for other nodes": (
        claim(request()),
        [slice_("b", gpus(1))],
        "driver",
        f"{REQUEST}.deviceClassName",
        'request "gpu" needs 1 device of the class "gpu", but no ResourceSlice of the driver '
        '"gpu.example.com" offers these nodes any; other nodes have some, so check that the '
        "driver runs on these",
    ),
    "only another driver publishes": (
        claim(request()),
        [slice_("a", gpus(1), NIC)],
        "driver",
        f"{REQUEST}.deviceClassName",
        'request "gpu" needs 1 device of the class "gpu", but no ResourceSlice of the driver '
        '"gpu.example.com" offers these nodes any; it publishes for no node, and the drivers '
        'that do are "nic.example.com"',
    ),
    "a Pod and a dead claim hold the devices": (
        claim(request()),
        [
            slice_("a", gpus(2)),
            holding("busy", "a", "gpu-0", "train"),
            holding("dead", "a", "gpu-1"),
        ],
        "held",
        REQUEST,
        'request "gpu" needs 1 device, but too few are free; the nearest node, "a", has 2 of '
        'the class, 0 free; "gpu-0" is held by ResourceClaim "default/busy" for the Pod '
        '"train"; "gpu-1" is held by ResourceClaim "default/dead", which nothing uses, so it '
        "could be deleted; a higher priority takes no device from its holder",
    ),
    "the holder has finished": (
        claim(request()),
        [
            slice_("a", gpus(1)),
            holding("busy", "a", "gpu-0", "train"),
            pod("train", "a", status={"phase": "Succeeded"}),
        ],
        "held",
        REQUEST,
        'request "gpu" needs 1 device, but too few are free; the nearest node, "a", has 1 of '
        'the class, 0 free; "gpu-0" is held by ResourceClaim "default/busy" for the Pod '
        '"train" (finished); a higher priority takes no device from its holder',
    ),
    "a selector matches nothing": (
        claim(request(f"{OWN}.index > 0", f"{OWN}.type == 'mig'")),
        [slice_("a", [device(f"gpu-{n}", {"index": n, "type": "gpu"}) for n in range(4)])],
        "selector",
        f"{REQUEST}.selectors[1].cel.expression",
        'request "gpu" needs 1 device, but too few pass '
        "\"device.attributes['gpu.example.com'].type == 'mig'\"; the nearest node, \"a\", has 4 "
        "of the class, 3 after selectors[0], 0 after selectors[1]; on the devices that fail "
        'it, "gpu.example.com/type" is "gpu" (3)',
    ),
    "a selector of the class matches nothing": (
        claim(request(of="mig")),
        [
            device_class("mig", selectors=selectors(f"{OWN}.type == 'mig'")),
            slice_("a", gpus(2, {"type": "gpu"})),
        ],
        "class.selector",
        f"{REQUEST}.deviceClassName",
        'request "gpu" needs 1 device, but no device passes selectors[0] of the class "mig", '
        "\"device.attributes['gpu.example.com'].type == 'mig'\"; on the devices that fail it, "
        '"gpu.example.com/type" is "gpu" (2)',
    ),
    "a selector misspells an attribute": (
        claim(request(f"{OWN}.productname == 'H100'")),
        [slice_("a", gpus(1, {"productName": "A100"}))],
        "error.selector",
        f"{REQUEST}.selectors[0].cel.expression",
        'kube-scheduler gives up on every node: selectors[0] of request "gpu" fails on the '
        'device "gpu.example.com/a/gpu-0": the device has no attribute `productname` in the '
        "domain `gpu.example.com`; no device of that driver has it, and "
        "has(device.attributes['gpu.example.com'].productname) would pass them over; did you "
        'mean "gpu.example.com/productName"?',
    ),
    "only some devices have an attribute": (
        claim(request(f"{OWN}.ecc")),
        [slice_("a", [device("old"), device("new", {"ecc": True})])],
        "error.selector",
        f"{REQUEST}.selectors[0].cel.expression",
        'kube-scheduler gives up on every node: selectors[0] of request "gpu" fails on the '
        'device "gpu.example.com/a/old": the device has no attribute `ecc` in the domain '
        "`gpu.example.com`; it is on 1 of that driver's 2 devices, so test "
        "has(device.attributes['gpu.example.com'].ecc) first",
    ),
    "a driver puts the matched attribute in its own domain": (
        GPU_AND_NIC,
        with_nic({ROOT: "pci0"}, {"pcieRoot": "pci0"}),
        "constraint.attribute",
        "spec.devices.constraints[0].matchAttribute",
        'request "nic" needs 1 device with the attribute "resource.kubernetes.io/pcieRoot" '
        'for matchAttribute, but too few have it; the nearest node, "a", has 1 of the class, '
        '0 with the attribute; did you mean "nic.example.com/pcieRoot"?',
    ),
    "no devices agree on the matched attribute": (
        GPU_AND_NIC,
        with_nic({ROOT: "pci0"}, {ROOT: "pci1"}),
        "constraint",
        "spec.devices.constraints[0].matchAttribute",
        'the devices of the claim must agree on "resource.kubernetes.io/pcieRoot", and no set'
        ' of free ones does; on "a", "gpu" needs 1 and has "pci0" (2); "nic" needs 1 and has '
        '"pci1" (1)',
    ),
    "no such template": (
        pod(resourceClaims=templated("wantd")),
        [template(request())],
        "missing",
        "spec.resourceClaims[0].resourceClaimTemplateName",
        'there is no ResourceClaimTemplate "wantd" in the namespace "default"; did you mean '
        '"wanted"?',
    ),
    "a template is named as a claim": (
        pod(resourceClaims=named()),
        [template(request())],
        "missing",
        "spec.resourceClaims[0].resourceClaimName",
        'there is no ResourceClaim "wanted" in the namespace "default", but a '
        "ResourceClaimTemplate of that name; use resourceClaimTemplateName",
    ),
    "the claim is in another namespace": (
        pod(resourceClaims=named()),
        [claim(request(), meta={"namespace": "ml"})],
        "missing",
        "spec.resourceClaims[0].resourceClaimName",
        'there is no ResourceClaim "wanted" in the namespace "default"; there is one in "ml",'
        " but a Pod uses only its own",
    ),
    "the claim is being deleted": (
        pod(resourceClaims=named()),
        [claim(request(), meta={"deletionTimestamp": "2026-01-01T00:00:00Z"})],
        "deleted",
        "spec.resourceClaims[0].resourceClaimName",
        'ResourceClaim "wanted" is being deleted, and takes no new Pod; create it again once '
        "it is gone",
    ),
    "no such class": (
        claim(request(of="gpus")),
        [],
        "class.missing",
        f"{REQUEST}.deviceClassName",
        'request "gpu" names the DeviceClass "gpus", which does not exist; did you mean "gpu"?',
    ),
    "the claim has its devices elsewhere": (
        pod(resourceClaims=named()),
        [holding("wanted", "b", "gpu-0")],
        "allocated",
        "spec.resourceClaims[0].resourceClaimName",
        'ResourceClaim "wanted" already has "b/gpu-0", which these nodes cannot reach; for '
        "devices on any node, give each Pod its own claim with resourceClaimTemplateName",
    ),
    "the claim has all the consumers that it may": (
        pod(resourceClaims=named()),
        [holding("wanted", "a", "gpu-0", *map(str, range(256)))],
        "reserved",
        "spec.resourceClaims[0].resourceClaimName",
        'ResourceClaim "wanted" would have more than 256 consumers; give the others a claim '
        "of their own",
    ),
    "a held partition uses the counters": (
        claim(request()),
        [CARD, holding("busy", "a", "half", "train")],
        "counters",
        REQUEST,
        'request "gpu" needs 1 device, but shared counters allow too few; the nearest node, '
        '"a", has 2 of the class, 1 free, 0 within the counters; "whole" takes 40Gi of '
        '"card/memory", which has 20Gi left of 40Gi',
    ),
    "a rounded amount is more than is left": (
        wanting(bandwidth="3500M"),
        [slice_("a", [link(**STEPS)]), holding("busy", "a", "link", "train", **SHARE)],
        "capacity.left",
        f"{REQUEST}.capacity",
        'request "gpu" needs 1 device, but too little capacity is left; the nearest node, '
        '"a", has 1 of the class, 0 with room left; "link" has 3G left of its 10G of '
        '"bandwidth", and each use takes 5G (3500M rounded up); it is shared by ResourceClaim'
        ' "default/busy" for the Pod "train"',
    ),
    "an amount is past the policy": (
        wanting(bandwidth="8G"),
        [slice_("a", [link(**STEPS)])],
        "capacity",
        f"{REQUEST}.capacity",
        'request "gpu" needs 1 device, but too few have the capacity; the nearest node, "a", '
        'has 1 of the class, 0 with the capacity; "link" allows at most 7G of "bandwidth" in '
        "one request, not 8G",
    ),
    "a capacity is misspelt": (
        wanting(bandwith="1G"),
        [slice_("a", [link()])],
        "capacity",
        f"{REQUEST}.capacity",
        'request "gpu" needs 1 device, but too few have the capacity; the nearest node, "a", '
        'has 1 of the class, 0 with the capacity; "link" has no capacity "bandwith"; did you '
        'mean "bandwidth"?',
    ),
    "All meets an incomplete pool": (
        claim(request(allocationMode="All")),
        [slice_("a", gpus(1), slices=2)],
        "error.pool",
        REQUEST,
        'kube-scheduler gives up on every node: request "gpu" takes all devices, and the node'
        ' sees the pool "gpu.example.com/a", which has 1 slice of generation 1, and announces'
        " 2; wait for its driver to publish it anew, or delete its stale ResourceSlices",
    ),
    "All breaks a constraint": (
        claim(request(allocationMode="All"), constraints=SAME_ROOT),
        [slice_("a", [device("gpu-0", {ROOT: "pci0"}), device("gpu-1", {ROOT: "pci1"})])],
        "error.constraint",
        "spec.devices.constraints[0].matchAttribute",
        'kube-scheduler gives up on every node: request "gpu" takes all devices, and '
        '"gpu.example.com/a/gpu-1", where "resource.kubernetes.io/pcieRoot" is "pci1", breaks'
        " matchAttribute; add a selector that leaves it out, or use ExactCount",
    ),
    "All is more than a claim may have": (
        claim(request(allocationMode="All")),
        [slice_("a", gpus(33))],
        "error.size",
        REQUEST,
        'kube-scheduler gives up on every node: with request "gpu", the claim comes to 33 '
        "devices, and the limit is 32; spread them over several claims",
    ),
    "nine of eight": (
        claim(request(count=9)),
        [slice_("a", gpus(8))],
        "count",
        f"{REQUEST}.count",
        'request "gpu" needs 9 devices of the class "gpu"; the most that a node has is 8, on "a"',
    ),
    "two requests want the same devices": (
        claim(request(count=5), request(name="more", count=4)),
        [slice_("a", gpus(8))],
        "together",
        "spec.devices.requests[1].exactly",
        'request "more" cannot be met beside "gpu": on "a" that takes 9 devices, from 8 free',
    ),
    "a stale taint": (
        claim(request()),
        [slice_("a", gpus(1, taints=[HOT]))],
        "taint",
        f"{REQUEST}.tolerations",
        'request "gpu" needs 1 device, but too few are untainted; the nearest node, "a", has '
        '1 of the class, 0 untainted; "gpu-0" has the taint "example.com/hot:NoSchedule" from'
        ' its driver; remove it there, or tolerate the key "example.com/hot" with operator '
        "Exists",
    ),
    "a device plugin has left a 0": (
        asking_for("1"),
        [
            node("a", has={"example.com/gpu": "0"}),
            device_class(extendedResourceName="example.com/gpu"),
            slice_("a", gpus(1)),
        ],
        "allocatable_zero",
        "spec.containers[0].resources.limits[example.com/gpu]",
        'these nodes list "example.com/gpu" as 0 in status.allocatable, as a removed device '
        'plugin leaves it, so the DeviceClass "gpu" is not used there; remove that entry',
    ),
}


@pytest.mark.parametrize(
    ("value", "cluster", "rule", "field", "message"), CASES.values(), ids=CASES
)
def test_the_cause_is_named(value, cluster, rule, field, message):
    reply = fit_on_a(value, *cluster)
    aborts = rule.startswith("error.")
    assert reply.outcome == (api.FIT_OUTCOME_ERROR if aborts else api.FIT_OUTCOME_DOES_NOT_FIT)
    (cause,) = (each for each in reply.exclusions if each.reason.rule.startswith("fit.claim"))
    assert (cause.reason.rule, cause.reason.field) == (f"fit.claim.{rule}", field)
    assert (cause.reason.message, cause.nodes) == (message, ["a"])
