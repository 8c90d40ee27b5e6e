"""What the descriptors of the mirrors say, in Kubernetes' terms."""

from functools import cache
from typing import Any

# The stubs' descriptor types are unions of two implementations, and tell a reader nothing.
Descriptor = Any
Field = Any

QUANTITY = "google.protobuf.StringValue"
RAW_JSON = "google.protobuf.BytesValue"
TIME = "google.protobuf.Timestamp"
INT_OR_STRING = "kubeverdict.k8s.meta.v1.IntOrString"
EMBEDDED = frozenset(
    {
        "device_configuration",
        "ephemeral_container_common",
        "handler",
        "local_object_reference",
        "volume_source",
    }
)
"""Go structs that are a message in protobuf, and are inlined in JSON."""


@cache
def is_map(field: Field) -> bool:
    return bool(field.message_type and field.message_type.GetOptions().map_entry)


def element_of(field: Field) -> Field:
    """The field that says what one value is: for a map, that of its entries."""
    return field.message_type.fields_by_name["value"] if is_map(field) else field


@cache
def object_in(field: Field) -> Descriptor | None:
    """The mirror that the field holds, once or many times, where a manifest has an object."""
    inner = element_of(field).message_type
    if inner is None or inner.full_name in (QUANTITY, RAW_JSON, TIME, INT_OR_STRING):
        return None
    return inner
