"""The shape of a resource.k8s.io ResourceSlice."""

from functools import partial

from tests.differential import meta
from tests.differential.shapes import List, Map, Struct, Text, since
from tests.differential.values import (
    BOOLEAN,
    LABEL_KEY,
    LABEL_VALUE,
    NODE_NAME,
    TIME,
    TRUE,
    VERSION,
    domain,
    enum,
    integer,
    long,
    name,
    quantity,
)

DRIVER = name("gpu.example.com", odd=("GPU.example.com", "nic.example.com", "İ.example.com"))
POOL_NAME = name("pool", "rack/pool", odd=("a/b/c", f"{domain(200)}/{domain(52)}", "a/" * 127))
DEVICE_NAME = name("dev-#")
ATTRIBUTE_NAME = name("size#", "example.com/size#", odd=("_", "Example.com/a", "gpu.example.com/a"))
BINDING_CONDITIONS = {
    "bindingConditions": List(name("Ready#", odd=("Failed0",)), 4).since("1.34"),
    "bindingFailureConditions": List(name("Failed#", odd=("Ready0",)), 4).since("1.34"),
}


def pair_binding_conditions(rng, holder):
    if not BINDING_CONDITIONS.keys() <= holder.keys():
        for field in BINDING_CONDITIONS:
            holder.pop(field, None)


_ATTRIBUTE = Struct(
    one_of={
        "int": integer(0, 8),
        "bool": BOOLEAN,
        "string": Text(("a", ""), long(64)),
        "version": VERSION,
    }
)
_VALID_VALUES = List(
    quantity("1#"),
    10,
    odd=(["1", "2", "4"], ["4", "2"], ["2", "2000m"], ["1500m", "2"], ["2", "10", "1Ki"]),
)
_RANGE = Struct(
    always={"min": quantity("2", "0")},
    maybe={"max": quantity("16"), "step": quantity("1", "2")},
)
_POLICY = Struct(
    always={"default": quantity("10")}, one_of={"validValues": _VALID_VALUES, "validRange": _RANGE}
)
SHARED_CAPACITY = Struct(always={"value": quantity("16", "20")}, kept={"requestPolicy": _POLICY})
_CAPACITY = Struct(
    always={"value": quantity("80", "1Ki")}, maybe={"requestPolicy": _POLICY.since("1.34")}
)
_COUNTERS = Map(name("c#"), Struct(always={"value": quantity("1", "8Gi")}), 32)
_TAINT = Struct(
    always={
        "key": LABEL_KEY,
        "effect": enum("NoSchedule", "NoExecute", odd=("PreferNoSchedule", "None")),
    },
    maybe={"value": LABEL_VALUE, "timeAdded": TIME},
)
_NODES = {
    "nodeName": NODE_NAME,
    "nodeSelector": meta.node_selector(terms=1).weighing(15),
    "allNodes": TRUE,
}
_DESCRIPTION = {
    "attributes": Map(ATTRIBUTE_NAME, _ATTRIBUTE, 32),
    "capacity": Map(ATTRIBUTE_NAME, _CAPACITY, 32),
    "consumesCounters": List(
        Struct(always={"counterSet": name("set#"), "counters": _COUNTERS}), 32
    ).since("1.33"),
    "taints": List(_TAINT, 4).since("1.33"),
    "bindsToNode": BOOLEAN.since("1.34"),
    "allowMultipleAllocations": BOOLEAN.since("1.34"),
    **BINDING_CONDITIONS,
}


def _fit_device(rng, device):
    pair_binding_conditions(rng, device)
    if any("requestPolicy" in capacity for capacity in device.get("capacity", {}).values()):
        device["allowMultipleAllocations"] = True


def _fit_slice(nested, rng, spec):
    if rng.random() < 0.01:
        _crowd_with_counters(nested, rng, spec)
    shared = {}
    for entry in spec["devices"]:
        device = entry["basic"] if nested else entry
        if "perDeviceNodeSelection" in spec:
            device |= Struct(one_of=_NODES).make(rng, 0)
        for use in device.get("consumesCounters", ()):
            shared.setdefault(use["counterSet"], {}).update(use["counters"])
    if shared:
        spec["sharedCounters"] = [{"name": key, "counters": shared[key]} for key in shared]


def _crowd_with_counters(nested, rng, spec):
    """The counters of a whole slice have a limit too, which no one change reaches."""
    counters = {f"c{index}": {"value": "1"} for index in range(32)}
    device = {"consumesCounters": [{"counterSet": "set0", "counters": counters}]}
    spec["devices"] = [
        {"name": f"dev-{index}", **({"basic": dict(device)} if nested else device)}
        for index in range(rng.choice((32, 33)))
    ]


def slice_spec(version):
    nested = version == "v1beta1"
    described = partial(Struct, maybe=_DESCRIPTION, never=since("1.33", _NODES), tidy=_fit_device)
    named = {"name": DEVICE_NAME}
    device = Struct(always={**named, "basic": described()}) if nested else described(always=named)
    pool = Struct(
        always={"name": POOL_NAME, "resourceSliceCount": integer(1, 3)},
        maybe={"generation": integer(0, 7)},
    )
    counter_set = Struct(always={"name": name("set#"), "counters": _COUNTERS})
    return Struct(
        always={"driver": DRIVER, "pool": pool, "devices": List(device, 128)},
        one_of={**_NODES, "perDeviceNodeSelection": TRUE.since("1.33")},
        maybe={"sharedCounters": List(counter_set, 32).since("1.33")},
        tidy=partial(_fit_slice, nested),
    )
