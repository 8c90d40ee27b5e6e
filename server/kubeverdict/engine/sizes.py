"""kube-apiserver's limit on the size of an object, which it takes of the request's body."""

import orjson

from kubeverdict.decoding.binary import Binary
from kubeverdict.decoding.document import Document
from kubeverdict.decoding.rules import ALIASES, LOWERED_SIZE, SIZE, Unreadable

_LARGEST_BODY = 3 * 1024 * 1024
_ESCAPED_BY_GO = tuple(character.encode() for character in "<>&\u2028\u2029")
_ESCAPE_BYTES = len(r"\u003c")


def check_size(sent: Document | Binary | Unreadable, limit: int) -> Unreadable | None:
    """A `limit` below kube-apiserver's is our own."""
    if isinstance(sent, Unreadable):
        if (fault := sent.violation).rule is not ALIASES or limit >= _LARGEST_BODY:
            return None
        return Unreadable(LOWERED_SIZE.at(**fault.facts), sent.line, sent.column)
    size = len(sent.data) if isinstance(sent, Binary) else sent.size
    if isinstance(sent, Document) and size <= _LARGEST_BODY < size * _ESCAPE_BYTES:
        size = _as_kubectl_sends(sent)
    if size <= limit:
        return None
    if size > _LARGEST_BODY:
        fault = SIZE.at(size=size, limit=max(limit, _LARGEST_BODY))
    else:
        fault = LOWERED_SIZE.at(size=size, limit=limit)
    return Unreadable(fault, *(sent.position(()) if isinstance(sent, Document) else ()))


def _as_kubectl_sends(document: Document) -> int:
    text = orjson.dumps(document.value)
    present = (each for each in _ESCAPED_BY_GO if each[0] in text)  # Far quicker than counting.
    escapes = (text.count(each) * (_ESCAPE_BYTES - len(each)) for each in present)
    return max(document.size, len(text) + sum(escapes))
