"""The nodes of a RankNodes request, in any form, alone or in lists."""

from collections.abc import Iterator, Sequence
from functools import partial

from kubeverdict.decoding import binary
from kubeverdict.decoding.document import Document
from kubeverdict.decoding.mirror import read_mirror
from kubeverdict.decoding.notes import Notes
from kubeverdict.decoding.rules import Unreadable
from kubeverdict.engine.errors import RequestError
from kubeverdict.engine.limits import Limits
from kubeverdict.engine.reading import document_of
from kubeverdict.findings.wording import escape, quote, shorten
from kubeverdict.k8s.core.v1.node_pb2 import Node
from kubeverdict.k8s.runtime.v1.envelope_pb2 import ObjectList
from kubeverdict.v1 import service_pb2 as api
from kubeverdict.validators.common.pacing import Checkpoint

_NOT_A_NODE = "must be a v1 Node, or a list of them"


def read_nodes(
    sources: Sequence[api.KubeObject], limits: Limits, checkpoint: Checkpoint
) -> list[Node]:
    """Raises RequestError."""
    check_node_count(len(sources), limits)
    nodes: list[Node] = []
    # A list may fill the whole message, so only what aliases add is limited, for all together.
    growth = limits.object_bytes
    for index, source in enumerate(sources):
        field = f"nodes[{index}]"
        try:
            if source.WhichOneof("form") in ("manifest", "json"):
                size = source.ByteSize()
                document = document_of(source, size + growth, limits.depth)
                growth -= max(document.size - size, 0)
                found = _nodes_in_document(document, field, limits, len(nodes))
            else:
                found = _nodes_in_binary(source, field, limits, len(nodes))
            for node in found:
                checkpoint()
                nodes.append(node)
        except Unreadable as fault:
            where = f" (line {fault.line}, column {fault.column})" if fault.line else ""
            raise RequestError(f"{field}: {fault.violation.message}{where}") from None
    return nodes


def check_node_count(count: int, limits: Limits) -> None:
    if count > limits.nodes:
        raise RequestError(f"nodes: has {count:,} nodes, over the limit of {limits.nodes:,}")


def node_from(document: Document, field: str) -> Node:
    """Raises RequestError. Whatever ranking does not read is ignored, known or not."""
    value = document.value
    if not isinstance(value, dict) or value.get("kind") != "Node":
        found = value.get("kind") if isinstance(value, dict) else None
        raise RequestError(
            f"{field}: {_NOT_A_NODE}" + (f", not {quote(str(found))}" if found else "")
        )
    notes = Notes(Node, "", 1, strays=False)
    node = read_mirror(document, Node, notes, whole=True)
    if node is None:
        fault = notes.faults[0]
        raise RequestError(f"{field}: {escape(shorten(fault.field, 300))} {fault.message}")
    return _named(node, field)


def _nodes_in_document(
    document: Document, field: str, limits: Limits, before: int
) -> Iterator[Node]:
    if document.is_list():
        check_node_count(before + len(document.value["items"] or ()), limits)
        for index, item in enumerate(document.items()):
            yield node_from(item, f"{field}.items[{index}]")
    else:
        check_node_count(before + 1, limits)
        yield node_from(document, field)


def _nodes_in_binary(
    source: api.KubeObject, field: str, limits: Limits, before: int
) -> Iterator[Node]:
    match source.WhichOneof("form"):
        case "node":
            check_node_count(before + 1, limits)
            yield _named(source.node, field)
        case "kubernetes_protobuf":
            envelope = binary.open_envelope(source.kubernetes_protobuf)
            parse = partial(binary.parse, largest=len(envelope.raw))
            if envelope.type_meta.kind not in ("Node", "NodeList"):
                raise RequestError(f"{field}: {_NOT_A_NODE}, not {quote(envelope.type_meta.kind)}")
            is_list = envelope.type_meta.kind == "NodeList"
            items = parse(ObjectList, envelope.raw).items if is_list else [envelope.raw]
            check_node_count(before + len(items), limits)
            yield from (_named(parse(Node, item), field) for item in items)
        case _:
            raise RequestError(f"{field}: {_NOT_A_NODE}")


def _named(node: Node, field: str) -> Node:
    if not node.metadata.name:
        raise RequestError(f"{field}: a Node has no metadata.name; give each one a name")
    return node
