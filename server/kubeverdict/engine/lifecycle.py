"""Steps 2 to 5: default, prepare, validate and warn, in kube-apiserver's order."""

from collections.abc import Sequence
from itertools import islice
from typing import Final

from kubeverdict.engine.reading import Reading
from kubeverdict.findings import Violation
from kubeverdict.k8s.meta.v1.meta_pb2 import ObjectMeta
from kubeverdict.validators.common.metadata import check_prefix_in_url
from kubeverdict.validators.common.strategy import Scope, keep

_FRAGMENT, _CLUSTER = Scope.FRAGMENT, Scope.CLUSTER  # Members are slow to look up.
_LONGEST_PREFIX = 58
_NAME_SUFFIX = "x7k2p"
"""kube-apiserver draws five such characters at random."""

Judgement = tuple[Sequence[Violation], Sequence[Violation]]
"""Violations or warnings, since only a valid object gets warnings."""


def create(reading: Reading, namespace: str, most: int) -> Judgement:
    """Changes the reading's message, and stops at about `most` findings."""
    assert reading.kind and reading.release
    strategy, release, new = reading.kind.strategy, reading.release, reading.message
    if strategy.default:
        strategy.default(new)
    meta = None if strategy.scope is _FRAGMENT else new.metadata
    if meta is not None:
        namespace_as_sent, prefix = meta.namespace, meta.generate_name
        if prefix or not namespace_as_sent or strategy.scope is _CLUSTER:
            _place(meta, strategy.scope, namespace)
    warnings = list(strategy.prepare(new, None, release)) if strategy.prepare else []
    if violations := list(islice(strategy.validate(new, release), most)):
        return violations, ()
    if meta is not None:
        # kube-apiserver looks at this only once all else is right.
        if prefix and (violations := list(check_prefix_in_url(meta))):
            return violations, ()
        if not namespace_as_sent:
            meta.namespace = ""
    if strategy.warn:
        warnings += islice(strategy.warn(new, None, release), most)
    return (), warnings


def update(reading: Reading, namespace: str, most: int) -> Judgement:
    """Changes the new and the old message, and stops at about `most` findings."""
    assert reading.kind and reading.release and reading.old
    strategy, release = reading.kind.strategy, reading.release
    if reading.operation == "status":
        prepare, validate, warn = strategy.prepare_status, strategy.validate_status, None
    else:
        prepare, validate, warn = strategy.prepare, strategy.validate_update, strategy.warn
    if validate is None:
        return create(reading, namespace, most)
    new, old = reading.message, reading.old.message
    for message in (new, old):
        if strategy.default:
            strategy.default(message)
        _place(message.metadata, strategy.scope, namespace)
    _inherit(new.metadata, old.metadata)
    warnings = list(prepare(new, old, release)) if prepare else []
    if violations := list(islice(validate(new, old, release), most)):
        return violations, ()
    if warn:
        warnings += islice(warn(new, old, release), most)
    return (), warnings


def _place(meta: ObjectMeta, scope: Scope, namespace: str) -> None:
    """Gives the object the namespace and the name under which it would be stored."""
    meta.namespace = "" if scope is _CLUSTER else meta.namespace or namespace
    if not meta.name and (prefix := meta.generate_name):
        meta.name = prefix.encode()[:_LONGEST_PREFIX].decode(errors="replace") + _NAME_SUFFIX


def _inherit(meta: ObjectMeta, old: ObjectMeta) -> None:
    meta.generation = old.generation
    meta.uid = meta.uid or old.uid
    if old.HasField("deletion_timestamp"):
        keep("deletion_timestamp", meta, old)
    grace: Final = "deletion_grace_period_seconds"
    if old.HasField(grace) and not meta.HasField(grace):
        meta.deletion_grace_period_seconds = old.deletion_grace_period_seconds
