"""The memory that a watched object takes."""

from typing import Any

from msgspec import msgpack

from kubeverdict.custom.known import KnownDefinition

_GROWTH = 7
"""From MessagePack to Python's objects, for a Pod that shares nothing with others."""
_encode = msgpack.Encoder(enc_hook=str).encode


def bytes_of(obj: Any) -> int:
    """An estimate. 0 for None."""
    if isinstance(obj, KnownDefinition):
        return len(obj.text)
    return 0 if obj is None else _GROWTH * len(_encode(obj))
