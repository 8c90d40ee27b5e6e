"""Small valid objects, each with room for the one thing that a test changes."""

from tests.support import ALPHA_GATES, found, judge

SHARE = "01234567-89ab-cdef-0123-456789abcdef"
NOON = "2025-09-01T12:00:00Z"


def resource(kind, spec, version="v1", **metadata):
    return {
        "apiVersion": f"resource.k8s.io/{version}",
        "kind": kind,
        "metadata": {"name": "x", **metadata},
        "spec": spec,
    }


def request(name="gpu", **exactly):
    return {"name": name, "exactly": {"deviceClassName": "gpu", **exactly}}


def alternative(name="big", **fields):
    return {"name": name, "deviceClassName": "gpu", **fields}


def first_of(*alternatives, name="any"):
    return {"name": name, "firstAvailable": list(alternatives)}


def cel(*expressions):
    return [{"cel": {"expression": expression}} for expression in expressions]


def opaque(parameters, driver="gpu.example.com", **fields):
    return {"opaque": {"driver": driver, "parameters": parameters}, **fields}


def claim(*requests, version="v1", **devices):
    return resource("ResourceClaim", {"devices": {"requests": list(requests), **devices}}, version)


def template(*requests, version="v1", **devices):
    return resource("ResourceClaimTemplate", {"spec": claim(*requests, **devices)["spec"]}, version)


def device_class(**spec):
    return resource("DeviceClass", spec)


def device(name="gpu-0", **fields):
    return {"name": name, **fields}


def resource_slice(*devices, version="v1", **spec):
    pool = {"name": "node-1", "resourceSliceCount": 1}
    usual = {"driver": "gpu.example.com", "pool": pool, "nodeName": "node-1"}
    return resource("ResourceSlice", {**usual, "devices": list(devices), **spec}, version)


def device_status(name="gpu-0", **fields):
    return {"driver": "gpu.example.com", "pool": "node-1", "device": name, **fields}


def result(name="gpu-0", **fields):
    return {"request": "gpu", **device_status(name, **fields)}


def allocation(*results, **devices):
    return {"devices": {"results": list(results), **devices}}


def with_status(**status):
    return claim(request()) | {"status": status}


def with_metadata(value, **metadata):
    return value | {"metadata": value["metadata"] | metadata}


def violations(value, old=None, *, under="", gates=ALPHA_GATES, **options):
    """Each as (field, rule), with `under` taken off the field."""
    verdict = judge(value, old, feature_gates=gates, **options)
    return [(field.removeprefix(under), rule) for field, rule in found(verdict.violations)]


def warnings(value, old=None, *, gates=ALPHA_GATES, **options):
    verdict = judge(value, old, feature_gates=gates, **options)
    assert not verdict.violations
    return found(verdict.warnings)
