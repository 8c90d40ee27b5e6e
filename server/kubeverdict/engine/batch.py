"""The items of a batch, none of which can fail another."""

from collections.abc import Callable, Iterable, Iterator

from kubeverdict.engine.changes import read_with_old
from kubeverdict.engine.errors import Abandoned, RequestError
from kubeverdict.engine.limits import Limits
from kubeverdict.engine.reading import Reading
from kubeverdict.engine.settings import Settings
from kubeverdict.v1 import service_pb2 as api
from kubeverdict.validators.common.pacing import Checkpoint

_INVALID_ARGUMENT, _INTERNAL = 3, 13  # gRPC's codes.
_BYTES_READ_AHEAD = 16 * 1024


def read_items(
    items: Iterable[api.ValidateBatchRequest.Item],
    settings: Settings,
    limits: Limits,
    checkpoint: Checkpoint,
) -> Iterator[Reading | Exception]:
    """Reads some ahead: one step for many items, then the next, takes a sixth less CPU time."""
    ahead: list[Reading | Exception] = []
    size = 0
    for item in items:
        checkpoint()
        old = item.old_object if item.HasField("old_object") else None
        try:
            reading = read_with_old(item.object, old, item.subresource, settings, limits)
        except Exception as error:
            ahead.append(error)
            size = _BYTES_READ_AHEAD  # Its traceback holds what was read.
        else:
            ahead.append(reading)
            size += reading.size
        if size >= _BYTES_READ_AHEAD:
            yield from ahead
            ahead, size = [], 0
    yield from ahead


def fail(
    failure: api.ValidateBatchResponse.Failure,
    error: Exception,
    on_bug: Callable[[Exception], None] | None,
) -> None:
    if isinstance(error, RequestError):
        failure.code, failure.message = _INVALID_ARGUMENT, str(error)
    elif on_bug and not isinstance(error, Abandoned):
        on_bug(error)
        failure.code, failure.message = _INTERNAL, "a bug in kubeverdict"
    else:
        raise error
