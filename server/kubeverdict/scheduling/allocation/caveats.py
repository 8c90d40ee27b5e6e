"""Where a real kube-scheduler could answer otherwise about claims."""

from collections.abc import Iterator, Sequence

from kubeverdict.releases.gates import CONSUMABLE_CAPACITY
from kubeverdict.scheduling.allocation.allocator import Attempt
from kubeverdict.scheduling.allocation.candidates import Candidate
from kubeverdict.scheduling.allocation.requests import Claim
from kubeverdict.scheduling.allocation.setting import Setting

ORDER = (
    "Which devices each replica gets: some serve several nodes, so another order of placing could "
    "end with another count."
)

# Gates whose rules the allocator does not follow, each with what it leaves out.
_NOT_FOLLOWED = {
    "DRADerivedAttributes": "derivedAttributes",
    "DRADeviceCompatibilityGroups": "compatibilityGroups",
    "DRAExtendedResourceCapacity": "a class's extendedResourceRequest",
    "DRANodeAllocatableResources": "the CPU and memory that devices take from their node",
    "DRAOptionalNodeOperations": "skipNodeOperations",
    "DRASharedConsumableCapacity": "a counter's valueFrom and consumptionPolicy",
}


def about_gates(setting: Setting) -> Iterator[str]:
    for gate, fields in setting.ignored.items():
        names = ", ".join(f"{name} (in {title})" for name, title in fields.items())
        yield (
            f"Fields behind the closed feature gate {gate}, which were ignored: {names}. "
            "If the cluster has it open, say so in feature_gates."
        )
    for name, what in _NOT_FOLLOWED.items():
        if setting.is_open(name):
            yield f"What the feature gate {name} adds to allocation: {what}."


def about_defects(
    claims: Sequence[Claim], attempts: Sequence[Attempt], setting: Setting, *, mixes_plugins: bool
) -> Iterator[str]:
    """`mixes_plugins`: on some node the Pod needs both devices and a device plugin's resource."""
    has, is_measured = setting.behaviours, CONSUMABLE_CAPACITY in setting.release.gates
    requests = [request for claim in claims for request in claim.requests]
    has_distinct = any(not each.is_match for claim in claims for each in claim.constraints)
    found = []
    if has.defect_admin_device_twice and any(r[0].is_admin and r[0].count > 1 for r in requests):
        found.append("gives a request with adminAccess the same device several times")
    if has.defect_all_in_alternative and any(each.takes_all for r in requests for each in r[1:]):
        found.append("goes on with the first alternative in the midst of a later one's All")
    if has.defect_counters_kept and any(map(_may_keep_counters, attempts)):
        found.append("keeps the counters of a device that it has tried and dropped")
    if has.defect_distinct_not_compared and is_measured and has_distinct:
        found.append("does not compare the values of distinctAttribute")
    if has.defect_nth_capacity and is_measured and any(map(_may_check_another_device, attempts)):
        found.append("checks a request's nth device against the nth of its slice, and can crash")
    if has.defect_plugin_resource_sought and mixes_plugins:
        found.append("seeks a device plugin's resource in slices too, beside any other device")
    for defect in found:
        version = setting.release.version
        yield f"A defect of kube-scheduler {version}: it {defect}. This answer is the intended one."


def _may_keep_counters(attempt: Attempt) -> bool:
    options = (choice.option for request in attempt.requests for choice in request)
    devices = [each for pool in attempt.pools for s in pool.slices for each in s.devices]
    partitions = [each for each in devices if each.mirror.consumes_counters]
    return bool(partitions) and (
        any(each.constraints for each in options)
        or any(each.mirror.taints or each.is_shared for each in partitions)
    )


def _may_check_another_device(attempt: Attempt) -> bool:
    return any(
        each.shares or choice.needed > len(each.device.slice.devices)
        for request in attempt.requests
        for choice in request
        for each in choice.reached
        if isinstance(each, Candidate)
    )
