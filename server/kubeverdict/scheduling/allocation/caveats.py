"""Where a real kube-scheduler could answer otherwise about claims."""

from collections.abc import Iterator, Sequence

from kubeverdict.releases.gates import CONSUMABLE_CAPACITY
from kubeverdict.scheduling.allocation.allocator import Attempt
from kubeverdict.scheduling.allocation.candidates import Candidate
from kubeverdict.scheduling.allocation.requests import Claim, Option
from kubeverdict.scheduling.allocation.setting import Setting
from kubeverdict.scheduling.phrases import about_defect

ORDER = (
    "Which devices each replica gets: some serve several nodes, so another order of placing could "
    "end with another count."
)
_OPEN_IT = " If the cluster has it open, say so in feature_gates."


def about_gates(setting: Setting) -> Iterator[str]:
    release = setting.release
    for gate, fields in setting.ignored.items():
        names = ", ".join(f"{name} (in {title})" for name, title in fields.items())
        if gate in release.gates:
            yield f"What {names} means for allocation: the feature gate {gate} is not modelled."
        else:
            hint = _OPEN_IT if release.has_closed(gate) else ""
            yield f"Ignored fields: {names}. Each {gate.how_to_get(release.version)}.{hint}"


def about_defects(
    claims: Sequence[Claim], attempts: Sequence[Attempt], setting: Setting, *, mixes_plugins: bool
) -> Iterator[str]:
    """`mixes_plugins`: on some node the Pod needs both devices and a device plugin's resource."""
    has, is_measured = setting.release, CONSUMABLE_CAPACITY in setting.release.gates
    requests = [request for claim in claims for request in claim.requests]
    has_distinct = any(not each.is_match for claim in claims for each in claim.constraints)
    found = []
    if has.defect_admin_device_twice and any(r[0].is_admin and r[0].count > 1 for r in requests):
        found.append("gives a request with adminAccess the same device several times")
    if has.defect_all_in_alternative and any(each.takes_all for r in requests for each in r[1:]):
        found.append("goes on with the first alternative in the midst of a later one's All")
    if has.defect_counters_kept and _may_keep_counters(claims, attempts):
        found.append("keeps the counters of a device that it has tried and dropped")
    if has.defect_distinct_not_compared and is_measured and has_distinct:
        found.append("does not compare the values of distinctAttribute")
    if has.defect_distinct_forgets and has_distinct and any(map(_takes_several, requests)):
        found.append("holds distinctAttribute only against the last device of each request")
    if has.defect_nth_capacity and is_measured and any(map(_may_check_another_device, attempts)):
        found.append("checks a request's nth device against the nth of its slice, and can crash")
    if has.defect_plugin_resource_sought and mixes_plugins:
        found.append("seeks a device plugin's resource in slices too, beside any other device")
    for defect in found:
        yield about_defect(setting.release.version, defect)


def _takes_several(request: Sequence[Option]) -> bool:
    return any(each.takes_all or each.count > 1 for each in request)


def _may_keep_counters(claims: Sequence[Claim], attempts: Sequence[Attempt]) -> bool:
    slices = {each for attempt in attempts for pool in attempt.pools for each in pool.slices}
    devices = (device for each in slices for device in each.devices)
    if not any(each.spec.shared_counters for each in slices):
        return False
    is_constrained = any(claim.constraints for claim in claims)
    return any(
        each.mirror.consumes_counters and (is_constrained or each.mirror.taints or each.is_shared)
        for each in devices
    )


def _may_check_another_device(attempt: Attempt) -> bool:
    return any(
        each.shares or choice.needed > len(each.device.slice.devices)
        for request in attempt.requests
        for choice in request
        for each in choice.reached
        if isinstance(each, Candidate)
    )
