"""Requests and limits: of a container, of the pod as a whole, and its overhead."""

from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from functools import partial

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.paths import key, pointer_only, renamed
from kubeverdict.findings.reasons import FORBIDDEN, INVALID, NOT_SUPPORTED, REQUIRED
from kubeverdict.models.base import was_sent
from kubeverdict.models.core_v1 import PodSpec, ResourceRequirements
from kubeverdict.releases import Release
from kubeverdict.releases.gates import POD_LEVEL_RESOURCES
from kubeverdict.validators.common.checks import FIELD_FORBIDDEN
from kubeverdict.validators.common.context import Context
from kubeverdict.validators.common.resources import (
    BASIC,
    can_overcommit,
    check_container_name,
    check_quantity,
    is_pages,
    is_resource,
    unknown_resource,
)
from kubeverdict.validators.common.tables import only_with
from kubeverdict.validators.pods.claims import check_uses
from kubeverdict.validators.pods.context import PodContext
from kubeverdict.validators.pods.resource_totals import (
    Quantities,
    is_pod_level,
    total_of,
)
from kubeverdict.values.names import HUGE_PAGES
from kubeverdict.values.quantities import (
    amount_of,
    exceeds,
    is_round,
    is_whole,
    parse_quantity,
    to_int64,
)

WHOLE_PAGES = Rule(
    "resources.huge_pages.whole",
    INVALID,
    "must be a multiple of the page size, {size!r}, not {value!r}{hint}",
    "Huge pages are asked for in multiples of their size.",
)
HUGE_PAGES_ALONE = Rule(
    "resources.huge_pages.alone",
    FORBIDDEN,
    "has huge pages, but neither cpu nor memory; add one of them",
    "Huge pages come with cpu or memory.",
)
REQUEST_OVER_LIMIT = Rule(
    "resources.request.over_limit",
    INVALID,
    "asks for {request!r} of {name}, over the limit of {limit!r}; lower it, or raise the limit",
    "A request is no greater than its limit.",
)
REQUEST_NOT_LIMIT = Rule(
    "resources.request.not_limit",
    INVALID,
    "asks for {request!r} of {name}, which cannot be overcommitted, but the limit is {limit!r}; "
    "make the two equal, or keep only the limit",
    "A request for an extended resource or for huge pages equals its limit.",
)
LIMIT_REQUIRED = Rule(
    "resources.limit.required",
    REQUIRED,
    "has no {name}, which cannot be overcommitted; add a limit of {request!r}, as in the request",
    "A request for an extended resource or for huge pages has a limit.",
)
POD_LEVEL_NAME = Rule(
    "resources.pod.name",
    NOT_SUPPORTED,
    "{name!r} cannot be set for a whole pod{before}; move it to a container",
    "A pod's own resources are cpu, memory and huge pages.",
)
OVER_POD_LEVEL = Rule(
    "resources.pod.exceeded",
    INVALID,
    "the pod's {name} {side} is {pod!r}, but {who} for {amount}; raise the pod's, or lower that",
    "A pod's own requests and limits cover those of its containers.",
)

_NameCheck = Callable[[str], Iterable[Violation]]


def check_container_resources(
    resources: ResourceRequirements, context: Context
) -> Iterator[Violation]:
    return _check_amounts(resources.limits, resources.requests, check_container_name, context)


def check_overhead(overhead: Quantities, context: Context) -> Iterator[Violation]:
    for violation in _check_amounts(overhead, {}, check_container_name, context):
        path = violation.path  # kube-apiserver checks it as limits.
        yield violation.rule.at(*(path and (renamed("limits"), *path[1:])), **violation.facts)


@only_with("resources")
def check_pod_resources(spec: PodSpec, context: PodContext) -> Iterator[Violation]:
    if not spec.resources or POD_LEVEL_RESOURCES not in context.release.gates:
        return
    if spec.os.name == "windows" and context.release.pod_level_restricted:
        yield FIELD_FORBIDDEN.at("resources", when="on Windows", advice="move it to the containers")
        return
    limits, requests = spec.resources.limits, spec.resources.requests
    found = list(
        _check_amounts(limits, requests, partial(_check_pod_level_name, context.release), context)
    )
    if was_sent(claims := spec.resources.claims):
        found.append(
            FIELD_FORBIDDEN.at("claims", when="for a pod", advice="move it to a container")
        )
        uses = check_uses(claims, {claim.name for claim in spec.resource_claims}, context)
        found += [violation.under("claims") for violation in uses]
    for violation in (*found, *_check_totals(spec, context)):
        yield violation.under("resources")


def _check_totals(spec: PodSpec, context: Context) -> Iterator[Violation]:
    for side, own in (("request", spec.resources.requests), ("limit", spec.resources.limits)):
        covers_all = side == "request" and context.release.pod_level_requests_cover_all
        for name, total in sorted(total_of(spec, f"{side}s").items()):
            is_summed = side == "request" or (
                is_pages(name) and context.release.pod_level_pages_covered
            )
            pod = own.get(name, "0")
            if is_summed and (name in own or covers_all) and total > amount_of(pod):
                facts = {"name": name, "side": side, "pod": pod, "amount": _shown(total, pod)}
                yield OVER_POD_LEVEL.at(f"{side}s", key(name), who="its containers ask", **facts)
    limits = spec.resources.limits
    for index, container in enumerate(spec.containers):
        for name, limit in sorted(container.resources.limits.items()):
            if name in limits and exceeds(limit, limits[name]):
                path = renamed(f"containers[{index}][{name}].limits", "limits", name)
                facts = {"name": name, "side": "limit", "pod": limits[name]}
                yield OVER_POD_LEVEL.at(path, who=f"container {index} asks", amount=limit, **facts)


def _shown(amount: Decimal, other: str) -> str:
    """In the unit of the `other` quantity, so that the two are easy to compare."""
    if abs(amount.adjusted()) >= 30:
        return str(amount)
    unit = other.lstrip("+-.0123456789")
    unit = unit if unit.isalpha() else ""
    return f"{(amount / amount_of(f'1{unit}')).normalize():f}{unit}"


def _check_amounts(
    limits: Quantities, requests: Quantities, check_name: _NameCheck, context: Context
) -> Iterator[Violation]:
    for field, quantities in (("limits", limits), ("requests", requests)):
        for name in sorted(quantities):
            if name in BASIC and check_name is check_container_name and is_round(quantities[name]):
                continue
            for violation in (
                *check_name(name),
                *_check_amount(name, quantities[name], context.release),
            ):
                yield violation.under(field, key(name))
    for name in sorted(requests):
        request = requests[name]
        if name not in limits:
            if not can_overcommit(name):
                yield LIMIT_REQUIRED.at(
                    renamed("limits", "requests", name), name=name, request=request
                )
        elif request != (limit := limits[name]):
            if name in BASIC or can_overcommit(name):
                if exceeds(request, limit):
                    yield _at_request(REQUEST_OVER_LIMIT, name, request, limit)
            elif amount_of(request) != amount_of(limit):
                yield _at_request(REQUEST_NOT_LIMIT, name, request, limit)
    names = {*limits, *requests}
    if names.isdisjoint(("cpu", "memory")) and any(map(is_pages, names)):
        yield HUGE_PAGES_ALONE.at()


def _at_request(rule: Rule, name: str, request: str, limit: str) -> Violation:
    return rule.at("requests", pointer_only(name), name=name, request=request, limit=limit)


def _check_amount(name: str, text: str, release: Release) -> Iterator[Violation]:
    yield from check_quantity(name, text, release)
    if is_pages(name):
        if not _is_page_size(size := name.removeprefix(HUGE_PAGES)):
            yield WHOLE_PAGES.at(value=text, size=size, hint="; name a real size, such as 2Mi")
        elif to_int64(text) % to_int64(size):
            yield WHOLE_PAGES.at(value=text, size=size, hint="")


def _is_page_size(size: str) -> bool:
    is_positive = (parse_quantity(size) or 0) > 0
    return is_positive and is_whole(size, overflows=True) and to_int64(size) != 0


def _check_pod_level_name(release: Release, name: str) -> tuple[Violation, ...]:
    if not is_resource(name):
        return (unknown_resource(name),)
    if is_pod_level(name, release):
        return ()
    before = f" before {Release.pod_level_huge_pages.first}" if is_pages(name) else ""
    return (POD_LEVEL_NAME.at(name=name, before=before),)
