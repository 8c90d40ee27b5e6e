"""How much of a shared device's capacity one request may take."""

from collections.abc import Iterator, Sequence
from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, Context, Decimal
from itertools import pairwise
from typing import NamedTuple

from google.protobuf.wrappers_pb2 import StringValue

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.reasons import DUPLICATE, FORBIDDEN, INVALID, REQUIRED
from kubeverdict.k8s.resource.v1.slice_pb2 import CapacityRequestPolicyRange, DeviceCapacity
from kubeverdict.validators.common.limits import check_unique, most_items
from kubeverdict.validators.common.walking import within
from kubeverdict.values.integers import wrap
from kubeverdict.values.quantities import amount_of, to_int64

POLICY_UNSHARED = Rule(
    "capacity.policy.unshared",
    FORBIDDEN,
    "is only for a device that can be shared; set allowMultipleAllocations, or remove the policy",
    "Only a device with allowMultipleAllocations has a requestPolicy.",
)
POLICY_SINGLE = Rule(
    "capacity.policy.single",
    FORBIDDEN,
    "has both validValues and validRange; keep one of them",
    "A requestPolicy does not have both validValues and validRange.",
)
DEFAULT_REQUIRED = Rule(
    "capacity.default.required",
    REQUIRED,
    "is missing; with validValues or validRange, give the amount for a request that names none",
    "A requestPolicy with validValues or validRange has a default.",
)
VALUES_LIMIT = most_items(
    "capacity.values.limit", "A requestPolicy", 10, "valid values", "use validRange instead"
)
VALUES_ORDER = Rule(
    "capacity.values.order",
    INVALID,
    "{value!r} is less than {previous!r} before it; sort the values from least to most",
    "validValues are in ascending order.",
)
VALUES_UNIQUE = Rule(
    "capacity.values.unique",
    DUPLICATE,
    "rounds up to the same whole number as entry {first}; remove one of them",
    "validValues differ, even when rounded up to whole numbers.",
)
DEFAULT_LISTED = Rule(
    "capacity.values.default",
    INVALID,
    "must hold the default, {default!r}; add it, or make one of these the default",
    "validValues hold the default.",
)
OVER_CAPACITY = Rule(
    "capacity.policy.over_capacity",
    INVALID,
    "{value!r} is more than the whole capacity, {capacity!r}; lower it",
    "No valid value, min or max is more than the capacity.",
)
MIN_REQUIRED = Rule(
    "capacity.range.min.required",
    REQUIRED,
    "is missing; give the least amount that a request may take",
    "A validRange has a min.",
)
RANGE_ORDER = Rule(
    "capacity.range.order",
    INVALID,
    "{max!r} is less than min, {min!r}; raise it, or lower min",
    "A validRange's max is not less than its min.",
)
DEFAULT_IN_RANGE = Rule(
    "capacity.range.default",
    INVALID,
    "{bound!r} leaves the default, {default!r}, out of the range; change one of them",
    "A validRange holds the default.",
)
STEP_OVER_CAPACITY = Rule(
    "capacity.step.over_capacity",
    INVALID,
    "one step of {step!r} from min, {min!r}, is past the whole capacity, {capacity!r}; lower it",
    "A validRange's min and one step fit the capacity.",
)
STEP_ZERO = Rule(
    "capacity.step.zero",
    INVALID,
    "{step!r} is 0 as a 64-bit integer, and kube-apiserver crashes when it divides by it; "
    "give a step from 1 to 2^63-1, or omit it",
    "A validRange's step is not 0 as a 64-bit integer. kube-apiserver crashes on one that is.",
)
STEP_ALIGNED = Rule(
    "capacity.step.aligned",
    INVALID,
    "{field} is {value!r}, which steps of {step!r} from the min of {min!r} never reach; "
    "change the step, or set {field} to min plus a whole number of steps",
    "The default and max are a whole number of steps from min, each rounded up to an integer.",
)


class _Quantity(NamedTuple):
    text: str
    amount: Decimal


def check_request_policy(capacity: DeviceCapacity, *, shared: bool) -> Iterator[Violation]:
    policy = capacity.request_policy
    values, has_range = policy.valid_values, policy.HasField("valid_range")
    if not shared:
        yield POLICY_UNSHARED.at()
    elif values and has_range:
        yield POLICY_SINGLE.at()
    elif not values and not has_range:
        return
    elif not policy.HasField("default"):
        yield DEFAULT_REQUIRED.at("default")
    elif values:
        yield from _check_values(values, _read(policy.default), _read(capacity.value))
    else:
        violations = _check_range(policy.valid_range, _read(policy.default), _read(capacity.value))
        yield from within("validRange", violations)


def _check_values(
    listed: Sequence[StringValue], default: _Quantity, capacity: _Quantity
) -> Iterator[Violation]:
    yield from VALUES_LIMIT.check(listed, "validValues")
    values = [_read(value) for value in listed]
    for index, (previous, value) in enumerate(pairwise(values), start=1):
        if value.amount < previous.amount:
            yield VALUES_ORDER.at("validValues", index, value=value.text, previous=previous.text)
    yield from check_unique(
        VALUES_UNIQUE, "validValues", [to_int64(value.text) for value in values]
    )
    for index, value in enumerate(values):
        yield from _check_fits(value, capacity, "validValues", index)
    if all(value.amount != default.amount for value in values):
        yield DEFAULT_LISTED.at("validValues", default=default.text)


def _check_range(
    valid: CapacityRequestPolicyRange, default: _Quantity, capacity: _Quantity
) -> Iterator[Violation]:
    if not valid.HasField("min"):
        yield MIN_REQUIRED.at("min")
        return
    least, on_steps = _read(valid.min), {"default": default}
    yield from _check_fits(least, capacity, "min")
    if default.amount < least.amount:
        yield DEFAULT_IN_RANGE.at("min", bound=least.text, default=default.text)
    if valid.HasField("max"):
        most = on_steps["max"] = _read(valid.max)
        if most.amount < least.amount:
            yield RANGE_ORDER.at("max", min=least.text, max=most.text)
        yield from _check_fits(most, capacity, "max")
        if default.amount > most.amount:
            yield DEFAULT_IN_RANGE.at("max", bound=most.text, default=default.text)
    if valid.HasField("step"):
        yield from within("step", _check_step(_read(valid.step), least, capacity, on_steps))


def _check_step(
    step: _Quantity, least: _Quantity, capacity: _Quantity, on_steps: dict[str, _Quantity]
) -> Iterator[Violation]:
    facts = {"step": step.text, "min": least.text}
    # The exact sum may have 2^31 digits. Rounded up to the capacity's, it compares the same.
    rounding = Context(len(capacity.text) + 30, ROUND_CEILING, MIN_EMIN, MAX_EMAX)
    if rounding.add(least.amount, step.amount) > capacity.amount:
        yield STEP_OVER_CAPACITY.at(capacity=capacity.text, **facts)
    if not (stride := to_int64(step.text)):
        yield STEP_ZERO.at(step=step.text)
        return
    for field, value in on_steps.items():
        if wrap(to_int64(value.text) - to_int64(least.text)) % stride:
            yield STEP_ALIGNED.at(field=field, value=value.text, **facts)


def _check_fits(value: _Quantity, capacity: _Quantity, *path: str | int) -> tuple[Violation, ...]:
    if value.amount > capacity.amount:
        return (OVER_CAPACITY.at(*path, value=value.text, capacity=capacity.text),)
    return ()


def _read(quantity: StringValue) -> _Quantity:
    return _Quantity(quantity.value or "0", amount_of(quantity.value))
