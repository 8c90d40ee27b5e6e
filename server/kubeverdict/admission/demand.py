"""What a Pod needs in all, as LimitRanges and quotas count it."""

from collections.abc import Mapping
from decimal import Decimal

from kubeverdict.models.core_v1 import PodSpec
from kubeverdict.releases import Release
from kubeverdict.releases.gates import POD_LEVEL_RESOURCES
from kubeverdict.validators.pods.resource_totals import is_pod_level, total_of
from kubeverdict.values.quantities import in_thousandths

Amounts = Mapping[str, str | Decimal]
"""Quantities, or sums of them."""


def thousandths_of(quantities: Amounts) -> dict[str, int]:
    return {name: in_thousandths(quantity) for name, quantity in quantities.items()}


def has_own_resources(spec: PodSpec, release: Release) -> bool:
    own = spec.resources
    return POD_LEVEL_RESOURCES in release.gates and bool(own.requests or own.limits)


def demand_of(spec: PodSpec, side: str, release: Release) -> Amounts:
    """`side` is requests or limits. The overhead is left out."""
    is_alone = len(spec.containers) == 1 and not spec.init_containers
    total: Amounts = (
        getattr(spec.containers[0].resources, side) if is_alone else total_of(spec, side)
    )
    if spec.resources and has_own_resources(spec, release):
        own = getattr(spec.resources, side)
        return {**total, **{name: own[name] for name in own if is_pod_level(name, release)}}
    return total
