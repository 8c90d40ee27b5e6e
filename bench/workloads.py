"""Each workload, as a request to kubeverdict and as the same request to kube-apiserver."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace

import yaml

from bench import objects
from bench.objects import Json
from kubeverdict.budget import Budget
from kubeverdict.engine import Settings
from kubeverdict.engine.limits import Limits
from kubeverdict.engine.reading import read
from kubeverdict.k8s.runtime.v1.envelope_pb2 import Envelope, TypeMeta
from kubeverdict.v1 import service_pb2 as api
from tests import apiserver

MEDIA_TYPES = {
    "json": "application/json",
    "yaml": "application/yaml",
    "typed": "application/vnd.kubernetes.protobuf",
}
STORED_CLAIM = objects.claim("stored")
"""kube-apiserver has to hold this one, for the update."""
_IMAGE_FIELD = b"\x12"


@dataclass(frozen=True)
class Workload:
    name: str
    method: str
    request: bytes
    verb: str
    path: str
    media_type: str
    body: bytes
    valid: bool = True
    objects: int = 1
    """In one request to kubeverdict. kube-apiserver takes one at a time."""
    cold: bool = False
    """Each CEL expression is compiled anew."""


def workloads() -> Iterator[Workload]:
    relabelled = objects.claim("stored")
    relabelled["metadata"]["labels"]["team"] = "vision"
    for form in MEDIA_TYPES:
        yield _workload("claim", form, objects.claim())
        yield _workload("Deployment", form, objects.deployment())
        yield _workload("128-device slice", form, objects.resource_slice())
        yield replace(_workload("rejected claim", form, objects.claim(count=-1)), valid=False)
        yield _workload("claim update", form, relabelled, STORED_CLAIM)
    yield replace(_workload("claim, new CEL", "json", objects.claim()), cold=True)
    item = api.ValidateBatchRequest.Item(object=_encode(objects.claim(), "json")[0])
    batch = api.ValidateBatchRequest(items=[item] * 100).SerializeToString()
    claims = _workload("100 claims", "json", objects.claim())
    yield replace(claims, method="ValidateBatch", request=batch, objects=100)


def compact(value: Json) -> str:
    return json.dumps(value, separators=(",", ":"))


def _workload(name: str, form: str, new: Json, old: Json | None = None) -> Workload:
    ours, body = _encode(new, form)
    if old is None:
        method, verb, path = "Validate", "POST", apiserver.collection(new)
        request = api.ValidateRequest(object=ours).SerializeToString()
    else:
        method, verb, path = "ValidateUpdate", "PUT", apiserver.address(old)
        update = api.ValidateUpdateRequest(object=ours, old_object=_encode(old, form)[0])
        request = update.SerializeToString()
    path += "?dryRun=All&fieldValidation=Strict"
    return Workload(f"{name}, {form}", method, request, verb, path, MEDIA_TYPES[form], body)


def _encode(value: Json, form: str) -> tuple[api.KubeObject, bytes]:
    text = yaml.safe_dump(value, sort_keys=False) if form == "yaml" else compact(value)
    if form != "typed":
        return api.KubeObject(manifest=text), text.encode()
    reading = read(
        api.KubeObject(manifest=text), "object", Settings.of(api.Options()), Limits(), Budget()
    )
    assert reading.kind
    if value["kind"] == "Deployment":  # The mirror has no image, and kube-apiserver needs one.
        image = value["spec"]["template"]["spec"]["containers"][0]["image"].encode()
        container = reading.message.spec.template.spec.containers[0]
        container.MergeFromString(_IMAGE_FIELD + bytes([len(image)]) + image)
    header = TypeMeta(api_version=value["apiVersion"], kind=value["kind"])
    envelope = Envelope(type_meta=header, raw=reading.message.SerializeToString())
    typed = api.KubeObject(**{reading.kind.form: reading.message})
    return typed, b"k8s\0" + envelope.SerializeToString()
