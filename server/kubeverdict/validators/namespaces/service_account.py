"""ServiceAccount, of which only the metadata has rules."""

from kubeverdict.models.core_v1 import ServiceAccount
from kubeverdict.releases.annotations import ENFORCE_SECRETS
from kubeverdict.validators.common.deprecations import warn_annotations
from kubeverdict.validators.common.strategy import Scope
from kubeverdict.validators.common.usual import usual_strategy

_DEPRECATED = {ENFORCE_SECRETS: "keep Secrets apart with separate namespaces"}

SERVICE_ACCOUNT = usual_strategy(
    ServiceAccount,
    Scope.NAMESPACED,
    warn=lambda account, *_: warn_annotations(account.metadata, _DEPRECATED),
)
