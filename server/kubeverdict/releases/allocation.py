"""Where kube-scheduler's allocator of devices differs between versions."""

from typing import NamedTuple

from kubeverdict.releases.release import Release
from kubeverdict.releases.versions import since, until


class Behaviours(NamedTuple):
    whole_pools: bool
    """A pool is judged over all its slices, owns their counters, and is skipped if unsound."""
    all_aborts_on_unsound_pool: bool
    all_may_be_none: bool
    all_ignores_held_capacity: bool
    """A shared device without room left still belongs to `All`, which then fails."""
    device_twice_in_request: bool
    """One request may take several shares of one device."""
    shares_draw_counters_once: bool
    held_shares_draw_counters: bool
    admin_access_closes_device: bool
    """To the ordinary requests of the Pod's later claims."""
    admin_access_draws_nothing: bool
    capacity_names_resolved: bool
    """A bare name and the same name in the driver's domain are one capacity."""
    versions_match_without_build: bool
    zero_allocatable_is_unlisted: bool
    init_containers_reuse_devices: bool
    implicit_resource_names: bool
    """`deviceclass.resource.kubernetes.io/CLASS` asks for devices of that class."""
    taint_rules_run_selectors: bool
    # Defects. kubeverdict does what was intended, and says so.
    defect_admin_device_twice: bool
    defect_all_in_alternative: bool
    defect_counters_kept: bool
    defect_distinct_not_compared: bool
    defect_nth_capacity: bool
    defect_plugin_resource_sought: bool


_SPANS = {
    "whole_pools": since("1.35"),
    "all_aborts_on_unsound_pool": until("1.37"),
    "all_may_be_none": until("1.32"),
    "all_ignores_held_capacity": since("1.37"),
    "device_twice_in_request": until("1.35"),
    "shares_draw_counters_once": since("1.35"),
    "held_shares_draw_counters": since("1.36"),
    "admin_access_closes_device": until("1.36"),
    "admin_access_draws_nothing": since("1.38"),
    "capacity_names_resolved": since("1.38"),
    "versions_match_without_build": since("1.38"),
    "zero_allocatable_is_unlisted": since("1.35"),
    "init_containers_reuse_devices": since("1.35"),
    "implicit_resource_names": since("1.35"),
    "taint_rules_run_selectors": until("1.34"),
    "defect_admin_device_twice": until("1.33"),
    "defect_all_in_alternative": until("1.35"),
    "defect_counters_kept": until("1.35"),
    "defect_distinct_not_compared": until("1.34"),
    "defect_nth_capacity": until("1.34"),
    "defect_plugin_resource_sought": until("1.34"),
}


def behaviours_of(release: Release) -> Behaviours:
    return Behaviours(**{name: release.version in span for name, span in _SPANS.items()})
