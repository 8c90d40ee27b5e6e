"""DefaultTolerationSeconds: a Pod stays for five minutes on a node that has failed."""

from kubeverdict.admission.request import Request
from kubeverdict.models.core_v1 import Toleration

_DEFAULTS = tuple(
    Toleration(key=key, operator="Exists", effect="NoExecute", toleration_seconds=300)
    for key in ("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable")
)


def add_defaults(request: Request) -> tuple[()]:
    spec, added = request.obj.spec, _DEFAULTS
    for own in spec.tolerations:
        if own.effect in ("", "NoExecute"):
            added = tuple(each for each in added if own.key not in ("", each.key))
    spec.tolerations = [*spec.tolerations, *added]
    return ()
