"""Each workload, as requests to kubeverdict and as the same requests to kube-apiserver."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from google.protobuf.json_format import ParseDict
from google.protobuf.struct_pb2 import Struct

from bench import admission, charts, custom, objects
from bench.objects import Json
from kubeverdict.budget import Budget
from kubeverdict.decoding.to_message import message_fields
from kubeverdict.engine import Limits
from kubeverdict.engine.kinds import OBJECTS
from kubeverdict.engine.reading import read
from kubeverdict.engine.settings import Settings
from kubeverdict.k8s.runtime.v1.envelope_pb2 import Envelope, TypeMeta
from kubeverdict.v1 import service_pb2 as api
from tests import apiserver

MEDIA_TYPES = {
    "json": "application/json",
    "yaml": "application/yaml",
    "typed": "application/vnd.kubernetes.protobuf",
}
FORMS = (*MEDIA_TYPES, "protobuf", "struct")
STORED_CLAIM = objects.claim("stored")
"""kube-apiserver has to hold this one, for the update."""
BATCH = 100


class Request(NamedTuple):
    method: str
    message: bytes
    verb: str
    path: str
    media_type: str
    body: bytes


class Workload(NamedTuple):
    name: str
    request: Callable[[int], Request]
    """Another for each seed."""
    valid: bool = True
    objects: int = 1
    """In one request to kubeverdict. kube-apiserver takes one at a time."""
    cold: bool = False
    """Each CEL expression is compiled anew."""


def workloads() -> Iterator[Workload]:
    creates = {
        "claim": objects.varied_claim,
        "Deployment": objects.varied_deployment,
        "128-device slice": objects.varied_slice,
    }
    for name, make in creates.items():
        for form in MEDIA_TYPES:
            yield Workload(f"{name}, {form}", partial(_create, make, form))
    yield Workload("100 claims, json", _batch, objects=BATCH)
    yield Workload("custom resource, json", partial(_create, custom.varied_relay, "json"))
    yield Workload("claim update, json", _update)
    yield Workload("rejected claim, json", partial(_create, _rejected_claim, "json"), valid=False)
    yield Workload(
        "claim, new CEL, json", partial(_create, objects.varied_claim, "json"), cold=True
    )


def compact(value: Json) -> str:
    return json.dumps(value, separators=(",", ":"))


def encode(value: Json, form: str) -> tuple[api.KubeObject, bytes]:
    """For kubeverdict, and for kube-apiserver. A kind with no typed form goes as JSON instead."""
    text = charts.as_yaml([value]) if form == "yaml" else compact(value)
    if form == "struct":
        return api.KubeObject(json=ParseDict(value, Struct())), text.encode()
    sent = api.KubeObject(manifest=text)
    kind = OBJECTS.get((value["apiVersion"], value["kind"]))
    if form not in ("typed", "protobuf") or not (kind and kind.form):
        return sent, text.encode()
    reading = read(sent, "object", Settings.of(api.Options()), Limits(), Budget())
    header = TypeMeta(api_version=value["apiVersion"], kind=value["kind"])
    mirror = kind.mirror
    message: Any = mirror(**message_fields(reading.model, mirror.DESCRIPTOR))
    envelope = Envelope(type_meta=header, raw=message.SerializeToString())
    body = b"k8s\0" + envelope.SerializeToString()
    fields = {kind.form: message} if form == "typed" else {"kubernetes_protobuf": body}
    return api.KubeObject(**fields), body


def _create(make: Callable[[int], Json], form: str, seed: int) -> Request:
    return create(make(seed), form)


def create(value: Json, form: str = "json") -> Request:
    sent, body = encode(value, form)
    message = api.ValidateRequest(object=sent).SerializeToString()
    path = _as_dry_run(apiserver.collection(value))
    return Request("Validate", message, "POST", path, MEDIA_TYPES[form], body)


def _batch(seed: int) -> Request:
    return batch([objects.varied_claim(seed * BATCH + n) for n in range(BATCH)])


def batch(values: list[Json]) -> Request:
    """kube-apiserver gets the first alone."""
    items = [api.ValidateBatchRequest.Item(object=encode(each, "json")[0]) for each in values]
    message = api.ValidateBatchRequest(items=items).SerializeToString()
    return create(values[0])._replace(method="ValidateBatch", message=message)


def _update(seed: int) -> Request:
    value = objects.claim("stored")
    value["metadata"]["labels"]["revision"] = str(seed)
    (new, body), (old, _) = encode(value, "json"), encode(STORED_CLAIM, "json")
    message = api.ValidateUpdateRequest(object=new, old_object=old).SerializeToString()
    path = _as_dry_run(apiserver.address(value))
    return Request("ValidateUpdate", message, "PUT", path, MEDIA_TYPES["json"], body)


def _rejected_claim(seed: int) -> Json:
    value = objects.varied_claim(seed)
    value["spec"]["devices"]["requests"][0]["exactly"]["count"] *= -1
    return value


def _as_dry_run(path: str) -> str:
    return f"{path}?dryRun=All&fieldValidation=Strict"


ADMITTED_POD = Workload("admitted Pod, json", partial(_create, admission.varied_pod, "json"))
