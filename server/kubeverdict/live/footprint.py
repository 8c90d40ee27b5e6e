"""The memory that a watched object takes, and how to take less."""

from typing import Any

from msgspec import msgpack
from msgspec.structs import astuple

from kubeverdict.custom.known import KnownDefinition
from kubeverdict.models.base import Model

_GROWTH = 7
"""From MessagePack to Python's objects, for a Pod that shares nothing with others."""
_encode = msgpack.Encoder(enc_hook=str).encode


def bytes_of(obj: Any) -> int:
    """An estimate. 0 for None."""
    if isinstance(obj, KnownDefinition):
        return len(obj.text)
    return 0 if obj is None else _GROWTH * len(_encode(obj))


def shared(new: Any, similar: Any) -> Any:
    """`new`, with each part that `similar` has too taken from there. Replicas have much alike."""
    if type(new) is not type(similar):
        return new
    if new == similar:
        return similar
    if isinstance(new, Model):
        parts = zip(new.__struct_fields__, astuple(new), astuple(similar), strict=True)
        for name, own, other in parts:
            if own is not other:
                setattr(new, name, shared(own, other))
    elif isinstance(new, list) and len(new) == len(similar):
        return list(map(shared, new, similar))
    return new
