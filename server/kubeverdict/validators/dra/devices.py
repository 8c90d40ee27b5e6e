"""The devices of a slice."""

from collections.abc import Iterator

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.reasons import DUPLICATE, INVALID
from kubeverdict.k8s.resource.v1.slice_pb2 import Device, ResourceSliceSpec
from kubeverdict.validators.common.context import Context
from kubeverdict.validators.common.limits import check_unique, most_items
from kubeverdict.validators.common.walking import each
from kubeverdict.validators.dra.attributes import check_attributes, check_capacities
from kubeverdict.validators.dra.binding import check_binding_conditions
from kubeverdict.validators.dra.counters import (
    CounterSets,
    check_consumptions,
    check_total_consumption,
)
from kubeverdict.validators.dra.names import DEVICE_FORMAT
from kubeverdict.validators.dra.nodes import (
    DEVICE_NODES_FORBIDDEN,
    check_device_nodes,
    chooses_nodes,
)
from kubeverdict.validators.dra.taints import TAINTS_LIMIT, check_taint

MAX_PROPERTIES = 32

DEVICES_LIMIT = most_items(
    "slice.devices.limit", "A slice", 128, "devices", "spread the pool over several slices"
)
NAME_UNIQUE = Rule(
    "device.name.unique",
    DUPLICATE,
    "{value!r} already names device {first}; rename one of them",
    "The devices of a slice have different names.",
)
PROPERTIES_LIMIT = Rule(
    "device.attributes.limit",
    INVALID,
    f"has {{count:,}} attributes and capacities, and the limit is {MAX_PROPERTIES}; remove some",
    f"A device has at most {MAX_PROPERTIES} attributes and capacities together.",
)


def check_devices(spec: ResourceSliceSpec, context: Context) -> Iterator[Violation]:
    devices = spec.devices
    yield from DEVICES_LIMIT.check(devices, "devices")
    yield from check_unique(NAME_UNIQUE, "devices", [device.name for device in devices], "name")
    yield from check_total_consumption(devices)
    counter_sets = {shared.name: shared.counters for shared in spec.shared_counters}
    own_nodes = spec.per_device_node_selection
    valid_names: set[str] = set()
    for index, device in enumerate(devices):
        for violation in _check_device(device, counter_sets, own_nodes, valid_names, context):
            yield violation.under("devices", index)


def _check_device(
    device: Device,
    counter_sets: CounterSets,
    own_nodes: bool,
    valid_names: set[str],
    context: Context,
) -> Iterator[Violation]:
    yield from DEVICE_FORMAT.check(device.name, "name")
    attributes, capacities = device.attributes, device.capacity
    if (count := len(attributes) + len(capacities)) > MAX_PROPERTIES:
        yield PROPERTIES_LIMIT.at(count=count)
    if attributes:
        yield from check_attributes(attributes, valid_names)
    if capacities:
        yield from check_capacities(
            capacities, valid_names, shared=device.allow_multiple_allocations
        )
    if consumptions := device.consumes_counters:
        yield from check_consumptions(consumptions, counter_sets)
    if own_nodes:
        yield from check_device_nodes(device)
    elif chooses_nodes(device):
        yield DEVICE_NODES_FORBIDDEN.at()
    if taints := device.taints:
        yield from TAINTS_LIMIT.check(taints, "taints")
        yield from each("taints", taints, check_taint, context)
    if device.binding_conditions or device.binding_failure_conditions:
        yield from check_binding_conditions(device)
