"""Steps 2 to 5: default, prepare, validate and warn, in kube-apiserver's order."""

from itertools import islice
from typing import Any, Final

from kubeverdict.findings import Violation
from kubeverdict.k8s.meta.v1.meta_pb2 import ObjectMeta
from kubeverdict.validators.common.metadata import check_prefix_in_url
from kubeverdict.validators.common.release import Release
from kubeverdict.validators.common.strategy import Findings, Scope, Strategy, keep

_LONGEST_PREFIX = 58
_NAME_SUFFIX = "x7k2p"
"""kube-apiserver draws five such characters at random."""

Judgement = tuple[list[Violation], list[Violation]]
"""Violations or warnings, since only a valid object gets warnings."""


def create(
    strategy: Strategy[Any], new: Any, release: Release, namespace: str, most: int
) -> Judgement:
    """Changes `new`. Each list stops at `most` findings."""
    meta = None if strategy.scope is Scope.FRAGMENT else new.metadata
    namespace_as_sent = meta.namespace if meta else ""
    _complete(strategy, new, namespace)
    dropped = _all(strategy.prepare(new, None, release), most) if strategy.prepare else []
    violations = list(islice(strategy.validate(new, release), most))
    if meta and not violations:
        violations += check_prefix_in_url(meta)
        meta.namespace = namespace_as_sent
    if violations:
        return violations, []
    if strategy.warn:
        dropped += islice(strategy.warn(new, None, release), most)
    return violations, dropped


def update(
    strategy: Strategy[Any],
    new: Any,
    old: Any,
    subresource: str,
    release: Release,
    namespace: str,
    most: int,
) -> Judgement:
    """Changes `new` and `old`. Each list stops at `most` findings."""
    if subresource:
        prepare, validate, warn = strategy.prepare_status, strategy.validate_status, None
    else:
        prepare, validate, warn = strategy.prepare, strategy.validate_update, strategy.warn
    if validate is None:
        return create(strategy, new, release, namespace, most)
    _complete(strategy, old, namespace)
    _complete(strategy, new, namespace)
    _inherit(new.metadata, old.metadata)
    dropped = _all(prepare(new, old, release), most) if prepare else []
    violations = list(islice(validate(new, old, release), most))
    if violations:
        return violations, []
    if warn:
        dropped += islice(warn(new, old, release), most)
    return violations, dropped


def _complete(strategy: Strategy[Any], message: Any, namespace: str) -> None:
    if strategy.default:
        strategy.default(message)
    if strategy.scope is Scope.FRAGMENT:
        return
    meta = message.metadata
    if strategy.scope is Scope.CLUSTER:
        meta.namespace = ""
    elif not meta.namespace:
        meta.namespace = namespace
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


def _all(preparation: Findings, most: int) -> list[Violation]:
    """Runs it to its end, since it changes the object as it goes."""
    return [warning for count, warning in enumerate(preparation) if count < most]
