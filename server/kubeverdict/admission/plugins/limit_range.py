"""LimitRanger: a namespace's default requests and limits, and its bounds on them."""

from collections.abc import Callable, Iterator, Sequence
from operator import gt, lt

from msgspec import Struct

from kubeverdict.admission.demand import Amounts, demand_of
from kubeverdict.admission.request import Request
from kubeverdict.admission.wording import with_note, with_origin
from kubeverdict.budget import Budget, prices
from kubeverdict.findings import Violation
from kubeverdict.findings.paths import key, place_of
from kubeverdict.findings.reasons import FORBIDDEN, INVALID, REQUIRED
from kubeverdict.findings.rule import AdmissionRule
from kubeverdict.findings.wording import quote
from kubeverdict.models.core_v1 import LimitRangeItem
from kubeverdict.validators.pods.claims import each_container
from kubeverdict.validators.pods.resources import REQUEST_OVER_LIMIT
from kubeverdict.values.amounts import spelt_thousandths
from kubeverdict.values.quantities import in_thousandths

DEFAULT_LIMIT = AdmissionRule(
    "admission.limit_range.default_limit",
    INVALID,
    "the limit {limit} comes from {origin}, and is below this request for {request} of {name}; "
    "state a limit, or lower the request",
    "A request is no greater than the limit that a LimitRange gives its container.",
)
UNSTATED = AdmissionRule(
    "admission.limit_range.unstated",
    REQUIRED,
    "the LimitRange {range!r} bounds the {name} of each {holder}, which then needs a {side}"
    "{above}; state one",
    "A resource that a LimitRange bounds has the request or limit to compare.",
)
BELOW_MIN = AdmissionRule(
    "admission.limit_range.min",
    FORBIDDEN,
    "the {holder}'s {name} {side} is {amount}, and the LimitRange {range!r} wants at least {bound}",
    "No request or limit is below a LimitRange's min.",
)
ABOVE_MAX = AdmissionRule(
    "admission.limit_range.max",
    FORBIDDEN,
    "the {holder}'s {name} {side} is {amount}, and the LimitRange {range!r} allows at most {bound}",
    "No request or limit is above a LimitRange's max.",
)
RATIO = AdmissionRule(
    "admission.limit_range.ratio",
    FORBIDDEN,
    "the {holder}'s {name} limit is {limit} and its request {request}, and the LimitRange "
    "{range!r} allows {bound} times the request; bring them closer",
    "A limit is within a LimitRange's maxLimitRequestRatio of its request.",
)


def add_defaults(request: Request) -> tuple[()]:
    """Between two ranges, kube-apiserver goes by chance. Within one, the last item counts."""
    if request.old is not None:
        return ()
    for range_name, limit_range in request.every("LimitRange", request.namespace):
        containers, origin = each_container(request.obj.spec), f"the LimitRange {quote(range_name)}"
        for item in reversed(limit_range.spec.limits):
            if item.type != "Container":
                continue
            price = prices.ITEM * (1 + len(item.default) + len(item.default_request))
            for path, container in request.context.budget.over(containers, price):
                for side, defaults in ("limits", item.default), ("requests", item.default_request):
                    stated = getattr(container.resources, side) or {}
                    for name in defaults:
                        if name not in stated:
                            stated[name] = defaults[name]
                            setattr(container.resources, side, stated)
                            request.added["spec", *path, "resources", side, name] = origin
    return ()


def blame_defaults(fault: Violation, request: Request) -> Violation:
    """For a fault that validation finds in a Pod, which a default may have caused."""
    place, name = place_of(fault.path), fault.facts.get("name")
    if "resources" not in place:
        return fault
    resources = place[: place.index("resources") + 1]
    origin = request.added.get((*resources, "limits", str(name)))
    if origin and fault.rule is REQUEST_OVER_LIMIT and place not in request.added:
        return DEFAULT_LIMIT.at(*fault.path, **fault.facts, origin=origin)
    for added, origin in request.context.budget.over(request.added.items(), 1):
        if added[-1] == name and added[: len(resources) - 1] == resources[:-1]:
            return with_note(fault, f"{origin} fills in {added[-2]} for {name}")
    return fault


def check_pod(request: Request) -> Iterator[Violation]:
    spec, budget, release = request.obj.spec, request.context.budget, request.context.release
    if request.old is not None:
        return
    for name, item in _items(request):
        if item.type == "Container":
            for path, container in each_container(spec):
                own = container.resources
                bounded = _Bounded(name, "container", own.requests, own.limits)
                for refusal in bounded.check(item, budget):
                    yield with_origin(refusal.under("spec", *path, "resources"), request.added)
        elif item.type == "Pod":
            budget.spend(prices.ITEM * len(each_container(spec)))
            requests, limits = (demand_of(spec, side, release) for side in ("requests", "limits"))
            for refusal in _Bounded(name, "Pod", requests, limits).check(item, budget):
                refusal.path = ("resources", *refusal.path) if spec.resources else ("containers",)
                yield refusal.under("spec")


def check_claim(request: Request) -> Iterator[Violation]:
    """A claim's limits are passed over, so its request stands for both."""
    if request.old is not None and request.old.metadata.deletion_timestamp is not None:
        return
    for name, item in _items(request):
        if item.type == "PersistentVolumeClaim":
            claim = _Bounded(name, "claim", request.obj.spec.resources.requests, None)
            for refusal in claim.check(item, request.context.budget):
                yield refusal.under("spec", "resources")


def _items(request: Request) -> list[tuple[str, LimitRangeItem]]:
    return [
        (name, item)
        for name, limit_range in request.every("LimitRange", request.namespace)
        for item in request.context.budget.over(limit_range.spec.limits, 1)
    ]


class _Bounded(Struct):
    """A container, a Pod or a claim, before one LimitRange."""

    range_name: str
    holder: str
    requests: Amounts
    limits: Amounts | None

    def check(self, item: LimitRangeItem, budget: Budget) -> Iterator[Violation]:
        ratios = item.max_limit_request_ratio
        budget.spend(prices.ITEM * (1 + len(item.min) + len(item.max) + len(ratios)))
        sides = ("requests",) if self.limits is None else ("requests", "limits")
        if item.min:
            yield from self._check_bounds(BELOW_MIN, item.min, lt, sides)
        if item.max:
            yield from self._check_bounds(ABOVE_MAX, item.max, gt, sides[::-1])
        if ratios and self.limits is not None:
            yield from self._check_ratios(ratios, self.limits)

    def _check_bounds(
        self,
        rule: AdmissionRule,
        bounds: Amounts,
        is_beyond: Callable[[int, int], bool],
        sides: Sequence[str],
    ) -> Iterator[Violation]:
        """The first of the `sides` has to be stated."""
        for name, bound in sorted(bounds.items()):
            for side in sides:
                if (stated := getattr(self, side).get(name)) is None:
                    if side == sides[0]:
                        yield self._at(UNSTATED, side, name, above="")
                        break
                elif is_beyond(amount := in_thousandths(stated), in_thousandths(bound)):
                    spelt = spelt_thousandths(name, amount)
                    yield self._at(rule, side, name, amount=spelt, bound=bound)
                    break

    def _check_ratios(self, ratios: Amounts, limits: Amounts) -> Iterator[Violation]:
        for name, bound in sorted(ratios.items()):
            asked, limit = (in_thousandths(each.get(name, "0")) for each in (self.requests, limits))
            if not (asked and limit):
                yield self._at(UNSTATED, "limits" if asked else "requests", name, above=" above 0")
            elif float(limit) / float(asked) * 1000 > in_thousandths(bound):  # As Go rounds it.
                shown = {"request": asked, "limit": limit}
                spelt = {side: spelt_thousandths(name, amount) for side, amount in shown.items()}
                yield self._at(RATIO, "limits", name, bound=bound, **spelt)

    def _at(self, rule: AdmissionRule, side: str, name: str, **facts: object) -> Violation:
        whose = {"range": self.range_name, "holder": self.holder}
        return rule.at(side, key(name), name=name, side=side[:-1], **whose, **facts)
