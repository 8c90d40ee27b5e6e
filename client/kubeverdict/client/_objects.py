"""Turns an object, in whichever form a caller has it, into a KubeObject."""

import base64
import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any, TypeAlias

from google.protobuf.message import Message

from kubeverdict.v1 import service_pb2 as api

Object: TypeAlias = Mapping[str, Any] | str | bytes | Message
"""A dict, JSON or YAML text, Kubernetes protobuf, a typed mirror or a KubeObject."""

_PROTOBUF_PREFIX = b"k8s\0"
# Reversed, so that a message that several versions share goes to its first field, which is v1's.
_FIELD_OF_MESSAGE = {
    field.message_type.full_name: field.name
    for field in reversed(api.KubeObject.DESCRIPTOR.fields)
    if field.message_type
}


@dataclass(frozen=True)
class Update:
    """An item of a batch that asks about a change, not a create."""

    object: Object
    old: Object
    subresource: str = ""


def fragment(kind: str, value: Mapping[str, Any] | str | bytes) -> api.KubeObject:
    """A piece of an object, such as a "Placement" or a "NodeAffinity", as a dict or as text."""
    if isinstance(value, bytes):
        value = _text(value)
    text = value if isinstance(value, str) else _json(value)
    return api.KubeObject(fragment=api.Fragment(kind=kind, manifest=text))


def kube_object(value: Object) -> api.KubeObject:
    match value:
        case api.KubeObject():
            return value
        case str():
            return api.KubeObject(manifest=value)
        case bytes() if value.startswith(_PROTOBUF_PREFIX):
            return api.KubeObject(kubernetes_protobuf=value)
        case bytes():
            return api.KubeObject(manifest=_text(value))
        case Message() if field := _FIELD_OF_MESSAGE.get(value.DESCRIPTOR.full_name):
            form: dict[str, Any] = {field: value}
            return api.KubeObject(**form)
        case {"api_version": _} if "apiVersion" not in value:
            raise ValueError(
                "the dict has api_version, as from a Kubernetes model's to_dict(); "
                "pass the model through ApiClient.sanitize_for_serialization() instead"
            )
        case Mapping():
            return api.KubeObject(manifest=_json(value))
    raise TypeError(
        "an object must be a dict, JSON or YAML text, Kubernetes protobuf, a KubeObject "
        f"or a message that one can hold, not {type(value).__name__}"
    )


def _text(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise ValueError(
            "bytes must be UTF-8 text, or Kubernetes protobuf with its prefix k8s\\0"
        ) from None


def _json(value: Mapping[str, Any]) -> str:
    # As text, since a Struct would round large integers.
    try:
        return json.dumps(
            value, default=_plain, allow_nan=False, ensure_ascii=False, separators=(",", ":")
        )
    except RecursionError:
        raise ValueError("the object is nested too deeply to be written as JSON") from None


def _plain(value: object) -> object:
    """What JSON has in place of the values that PyYAML and the Kubernetes client make."""
    match value:
        case datetime():
            moment = value if value.tzinfo else value.replace(tzinfo=UTC)
            return moment.isoformat().replace("+00:00", "Z")
        case date():
            return value.isoformat()
        case bytes():
            return base64.b64encode(value).decode()
        case Mapping():
            return dict(value)
    raise TypeError(f"the object holds a value of type {type(value).__name__}, which JSON lacks")
