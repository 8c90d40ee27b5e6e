"""Numbers that the filters cannot work with, which only the option `whole` would have refused."""

from collections.abc import Iterator
from typing import Any

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.paths import key
from kubeverdict.findings.reasons import INVALID
from kubeverdict.k8s.core.v1.pod_pb2 import Pod, PodSpec
from kubeverdict.scheduling.requests import quantities_in
from kubeverdict.scheduling.workload import replicas_of
from kubeverdict.validators.pods.controllers import Templated, spec_of
from kubeverdict.values.quantities import amount_of

NEGATIVE = Rule(
    "amount.negative",
    INVALID,
    "asks for {amount}; make it 0 or more",
    "An object to be fitted asks for no negative amount of Pods or of a resource.",
)


def check_amounts(obj: Any, is_judged_whole: bool) -> Iterator[Violation]:
    if is_judged_whole or not isinstance(obj, Pod | PodSpec | Templated):
        return
    if (replicas := replicas_of(obj)) < 0:
        yield NEGATIVE.at("spec", amount=f"{replicas} Pods")
    spec, path = spec_of(obj)
    for where, quantities in quantities_in(spec):
        for name in sorted(quantities):
            if amount_of(text := quantities[name].value) < 0:
                yield NEGATIVE.at(*path, *where, key(name), amount=text)
