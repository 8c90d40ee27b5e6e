"""Most Pods of a cluster are replicas. What they have alike is decoded once, and kept once."""

from collections.abc import Callable, Sequence
from functools import cache
from hashlib import sha256
from typing import Any

import orjson
from google.protobuf.message import DecodeError
from msgspec import Struct, ValidationError, convert
from msgspec.structs import replace

from kubeverdict.budget import Budget, prices
from kubeverdict.decoding.binary import Binary
from kubeverdict.decoding.document import Document
from kubeverdict.decoding.from_document import fields_read
from kubeverdict.decoding.from_message import convert_time
from kubeverdict.decoding.plan import SNAPSHOT
from kubeverdict.decoding.scalars import convert_scalar
from kubeverdict.decoding.trimmed_mirrors import trimmed_mirror
from kubeverdict.k8s.core.v1 import pod_pb2
from kubeverdict.models.base import Time, shared
from kubeverdict.models.core_v1 import Pod

_parse_pod: Callable[[bytes], Any] = pod_pb2.Pod.FromString
_ALIKE = SNAPSHOT._replace(of_all_replicas=True)
_LARGEST, _LARGEST_ALIKE = 2**16, 2**13
"""Bytes. A larger Pod is decoded alone, so that each of its items is charged for."""


class _Part(Struct, frozen=True, rename="camel"):
    """The fields of OF_ONE_REPLICA in a document, under the names that a mirror gives them."""


class _Metadata(_Part, frozen=True):
    name: str = ""
    uid: str = ""
    creation_timestamp: Time = Time()


class _Volume(_Part, frozen=True):
    name: str = ""


class _Spec(_Part, frozen=True):
    node_name: str = ""
    volumes: Sequence[_Volume] = ()


class _Status(_Part, frozen=True):
    start_time: Time | None = None


class _Own(_Part, frozen=True):
    metadata: _Metadata = _Metadata()
    spec: _Spec = _Spec()
    status: _Status = _Status()


class Replicas:
    """For one snapshot. Its Pods then share their parts, so nothing may change them."""

    def __init__(self, budget: Budget) -> None:
        self._budget, self._latest = budget, Pod()
        self._first: dict[bytes, Pod] = {}
        """By a digest of its likeness, which itself would take more than the Pod."""
        self._eldest: dict[str, Pod] = {}
        """By its owner's uid."""

    def model_of(self, sent: object, decode: Callable[[], Pod]) -> Pod:
        """It calls `decode` unless an earlier Pod is alike."""
        if (likeness := _likeness(sent)) is None:
            return decode()
        self._budget.spend(len(likeness) // prices.BYTES_READ)
        digest = sha256(likeness).digest()
        if (first := self._first.get(digest)) and (pod := _copy(first, sent)):
            self._budget.spend(prices.OBJECT + len(pod.spec.volumes) * prices.RECORD)
            return pod
        pod = self._first[digest] = self.thinned(decode())
        return pod

    def thinned(self, pod: Pod) -> Pod:
        """For one that was decoded alone. A StatefulSet's Pods all differ, but only in parts."""
        owner = owner_uid(pod)
        sharing: Pod = shared(pod, self._eldest.get(owner, self._latest))
        self._eldest.setdefault(owner, sharing)
        self._latest = sharing
        return sharing


def owner_uid(obj: Any) -> str:
    """Empty if it has none."""
    return next((each.uid for each in obj.metadata.owner_references), "")


def _likeness(sent: object) -> bytes | None:
    """Equal for Pods that differ only in what each replica has of its own. None at a doubt."""
    try:
        if isinstance(sent, Binary) and len(sent.data) <= _LARGEST:
            message = _alike_mirror().FromString(sent.data)
            message.DiscardUnknownFields()
            alike: bytes = message.SerializeToString()
        elif isinstance(sent, Document) and sent.size <= _LARGEST and not sent.repeats:
            alike = orjson.dumps(convert(sent.value, _alike_type()))
        else:
            return None
    except (DecodeError, ValidationError):
        return None
    return alike if len(alike) <= _LARGEST_ALIKE else None


def _copy(first: Pod, sent: Any) -> Pod | None:
    """The model of `sent`, which has the likeness of `first`. None at a doubt."""
    try:
        if isinstance(sent, Binary):
            own = _parse_pod(sent.data)
            metadata, status = own.metadata, own.status
            created = convert_time(metadata.creation_timestamp)
            started = convert_time(status.start_time) if status.HasField("start_time") else None
        else:
            own = convert(sent.value, _Own, dec_hook=convert_scalar)
            metadata = own.metadata
            created, started = metadata.creation_timestamp, own.status.start_time
    except (DecodeError, ValidationError):
        return None
    spec, volumes = own.spec, first.spec.volumes
    if volumes:
        pairs = zip(volumes, spec.volumes, strict=True)
        volumes = [
            each if each.name == to.name else replace(each, name=to.name) for each, to in pairs
        ]
    return Pod(
        replace(first.metadata, name=metadata.name, uid=metadata.uid, creation_timestamp=created),
        replace(first.spec, node_name=spec.node_name, volumes=volumes),
        replace(first.status, start_time=started),
    )


@cache
def _alike_mirror() -> Any:
    return trimmed_mirror(pod_pb2.Pod.DESCRIPTOR, Pod, _ALIKE)


@cache
def _alike_type() -> Any:
    return fields_read(Pod, _ALIKE)
