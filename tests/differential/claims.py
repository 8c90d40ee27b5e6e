"""The shapes of resource.k8s.io claims, their templates and device classes."""

from tests.differential import meta
from tests.differential.expressions import expression
from tests.differential.shapes import Leaf, List, Map, Struct, Text
from tests.differential.slices import (
    ATTRIBUTE_NAME,
    BINDING_CONDITIONS,
    DEVICE_NAME,
    DRIVER,
    POOL_NAME,
    pair_binding_conditions,
)
from tests.differential.values import (
    ADDRESS,
    BOOLEAN,
    JSON_OBJECT,
    TIME,
    UID,
    domain,
    enum,
    integer,
    long,
    name,
    quantity,
    words,
)

_ODD_EXPRESSIONS = (
    *("", " ", "1", "device.driver", "device.attributes['d'].a", "device.allowMultipleAllocations"),
    *("true".ljust(10 * 1024), "true".ljust(10 * 1024 + 1), "'" + "é" * 5120 + "' == ''"),
)
_CRASHES_THE_SERVER = "{?1: device.attributes['d'].a} == {}"


def _odd_expression(rng):
    roll = rng.random()
    if roll < 0.005:
        return _CRASHES_THE_SERVER
    return expression(rng) if roll < 0.6 else rng.choice(_ODD_EXPRESSIONS)


_EXPRESSION = Leaf(
    (
        *("true", "device.driver == 'example.com'", "device.attributes['d'].size > 1") * 4,
        "!device.allowMultipleAllocations",
    ),
    _odd_expression,
)
_SELECTORS = List(Struct(always={"cel": Struct(always={"expression": _EXPRESSION})}), 32, most=1)
_OPAQUE = {"opaque": Struct(always={"driver": DRIVER, "parameters": JSON_OBJECT})}
_TOLERATIONS = List(meta.TOLERATION, 16).since("1.33")
_AMOUNTS = Map(ATTRIBUTE_NAME, quantity("1", "2Gi"))
_REFERENCE = name("r0", odd=words("r0 r1 r2 r9 r0/s0 r0/s1 r1/s0 r0/s9 r0/ /s0 r0/s0/a R0 r0/S0"))
_REFERENCES = List(_REFERENCE, 32, most=1)


def _fit_count(rng, request):
    if request.get("allocationMode") == "All":
        request.pop("count", None)


_CLASS = {"deviceClassName": name("gpu", "gpu.example.com")}
_DEMAND = {
    "selectors": _SELECTORS,
    "allocationMode": enum("ExactCount", "All"),
    "count": integer(1, 2, odd=(32, 33, 128, 129)),
    "tolerations": _TOLERATIONS,
    "capacity": Struct(maybe={"requests": _AMOUNTS}).since("1.34"),
}
_EXACT_DEMAND = {**_DEMAND, "adminAccess": BOOLEAN}
_ALTERNATIVES = List(
    Struct(always={"name": name("s#"), **_CLASS}, maybe=_DEMAND, tidy=_fit_count), 8
).since("1.33")
_REQUEST = Struct(
    always={"name": name("r#")},
    one_of={
        "exactly": Struct(always=_CLASS, maybe=_EXACT_DEMAND, tidy=_fit_count),
        "firstAvailable": _ALTERNATIVES,
    },
)


def _fit_flat_request(rng, request):
    _fit_count(rng, request)
    if "firstAvailable" in request:
        for field in _EXACT_DEMAND:
            request.pop(field, None)


_FLAT_REQUEST = Struct(
    always={"name": name("r#")},
    one_of={**_CLASS, "firstAvailable": _ALTERNATIVES},
    maybe=_EXACT_DEMAND,
    tidy=_fit_flat_request,
)
_FULL_NAME = Text(("example.com/numa", "example.com/size"), ATTRIBUTE_NAME.odd)
_CONSTRAINT = Struct(
    maybe={"requests": _REFERENCES},
    one_of={"matchAttribute": _FULL_NAME, "distinctAttribute": _FULL_NAME.since("1.34")},
)


def _misname_throughout(rng, devices):
    """A reference is judged for its own form only if it resolves."""
    if rng.random() < 0.005:
        devices["requests"][0]["name"] = "R0"
        devices["constraints"] = [{"requests": ["R0"], "matchAttribute": "example.com/numa"}]


def claim_spec(version):
    devices = Struct(
        always={"requests": List(_FLAT_REQUEST if version == "v1beta1" else _REQUEST, 32)},
        maybe={
            "constraints": List(_CONSTRAINT, 32),
            "config": List(Struct(always=_OPAQUE, maybe={"requests": _REFERENCES}), 32),
        },
        tidy=_misname_throughout,
    )
    return Struct(always={"devices": devices})


def claim_template_spec(version):
    metadata = meta.template_metadata(odd_lists=False)
    return Struct(always={"spec": claim_spec(version)}, maybe={"metadata": metadata})


_DEVICE = {"driver": DRIVER, "pool": POOL_NAME, "device": DEVICE_NAME}
_RESULT = Struct(
    always={"request": _REFERENCE, **_DEVICE},
    maybe={
        "adminAccess": BOOLEAN,
        "tolerations": _TOLERATIONS,
        "shareID": UID.since("1.34"),
        "consumedCapacity": _AMOUNTS.since("1.34"),
        **BINDING_CONDITIONS,
    },
    tidy=pair_binding_conditions,
)
_ALLOCATED_CONFIG = Struct(
    always={"source": enum("FromClass", "FromClaim"), **_OPAQUE}, maybe={"requests": _REFERENCES}
)
_ALLOCATION = Struct(
    always={
        "devices": Struct(
            always={"results": List(_RESULT, 32)},
            maybe={"config": List(_ALLOCATED_CONFIG, 64).weighing(80)},
        )
    },
    maybe={
        "nodeSelector": meta.node_selector(terms=2).weighing(15),
        "allocationTimestamp": TIME.since("1.34"),
    },
)
_CONSUMER = Struct(
    always={"resource": name("pods"), "name": name("pod-#"), "uid": Text(("uid-#",), UID.odd)},
    maybe={"apiGroup": name("", "example.com")},
)
_NETWORK = Struct(
    maybe={
        "interfaceName": Text(("eth0",), ("", *long(256))),
        "hardwareAddress": Text(("00:11:22:33:44:55",), ("", *long(128))),
        "ips": List(ADDRESS.weighing(20), 16),
    }
)
_DEVICE_STATUS = Struct(
    always=_DEVICE,
    maybe={"conditions": List(meta.CONDITION, 8), "data": JSON_OBJECT, "networkData": _NETWORK},
    never={"shareID": UID.since("1.34")},
)


def _report_on_allocated(rng, status):
    results = status["allocation"]["devices"]["results"]
    status["devices"] = [
        report | {key: result[key] for key in (*_DEVICE, "shareID") if key in result}
        for report, result in zip(status["devices"], results, strict=False)
    ]


CLAIM_STATUS = Struct(
    always={
        "allocation": _ALLOCATION.weighing(300),
        "reservedFor": List(_CONSUMER, 256),
        "devices": List(_DEVICE_STATUS, 32).weighing(250),
    },
    tidy=_report_on_allocated,
)

_ODD_RESOURCES = (
    *words("cpu hugepages-2Mi requests.example.com/a a.kubernetes.io/b xkubernetes.io/b k8s.io/a"),
    *("deviceclass.resource.kubernetes.io/a", f"{domain(244)}/a", f"{domain(245)}/a"),
)
CLASS_SPEC = Struct(
    maybe={
        "selectors": _SELECTORS,
        "config": List(Struct(always=_OPAQUE), 32),
        "extendedResourceName": name("example.com/gpu", odd=_ODD_RESOURCES).since("1.34"),
    }
)
