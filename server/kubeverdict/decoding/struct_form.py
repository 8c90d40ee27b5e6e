"""A google.protobuf.Struct, read as the JSON that it stands for."""

import math
from typing import Any

from google.protobuf.struct_pb2 import Struct, Value

from kubeverdict.decoding.document import Document
from kubeverdict.decoding.rules import SIZE, SYNTAX, Unreadable, too_deep
from kubeverdict.decoding.yaml_scalars import whole_if_possible


def read_struct(struct: Struct, largest: int, depth: int) -> Document:
    """Raises Unreadable."""

    def members(struct: Struct, level: int) -> dict[str, Any]:
        fields = struct.fields
        return {key: plain(fields[key], level) for key in sorted(fields)}

    def plain(value: Value, level: int) -> Any:
        kind = value.WhichOneof("kind")
        if kind == "string_value":
            return value.string_value
        if kind == "number_value":
            if math.isfinite(value.number_value):
                return whole_if_possible(value.number_value)
            raise Unreadable(SYNTAX.at(language="JSON", problem="a number is NaN or infinite"))
        if kind == "bool_value":
            return value.bool_value
        if kind in (None, "null_value"):
            return None
        if level == depth:
            raise too_deep(depth)
        if kind == "struct_value":
            return members(value.struct_value, level + 1)
        return [plain(item, level + 1) for item in value.list_value.values]

    size = struct.ByteSize()
    if size > largest:
        raise Unreadable(SIZE.at(size=size, limit=largest))
    return Document(members(struct, 1), size)
