"""What a plugin is asked."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from msgspec import Struct, field

from kubeverdict.admission.ledger import Ledger
from kubeverdict.budget import prices
from kubeverdict.cluster import Cluster
from kubeverdict.findings import Rule
from kubeverdict.findings.paths import Place
from kubeverdict.findings.wording import did_you_mean
from kubeverdict.models.core_v1 import Namespace
from kubeverdict.releases.apis import Api
from kubeverdict.validators.common.context import Context


class Request(Struct, kw_only=True):
    obj: Any
    """With its defaults. The plugins change it."""
    old: Any = None
    api: Api | None
    """None for a fragment, which meets no plugin itself."""
    namespace: str
    """Empty for a cluster-scoped object."""
    holder: Hashable
    """Who it is in the ledger."""
    cluster: Cluster
    context: Context
    ledger: Ledger | None
    """None for an object that is judged alone."""
    pod_security: str = ""
    """The level that a namespace enforces, if it cannot be seen."""
    resource: tuple[str, str] | None = None
    """The kind and name of the custom resource that a fragment is part of."""
    by_controller: bool = False

    # What the plugins leave.
    added: dict[Place, str] = field(default_factory=dict)
    """The fields that they filled in, each with where it comes from."""
    settled: set[Rule] = field(default_factory=set)
    """Warnings that guess at what the cluster has now answered."""
    not_considered: dict[str, None] = field(default_factory=dict)

    @property
    def own_namespace(self) -> Namespace | None:
        return self.cluster.objects("Namespace").get(("", self.namespace))

    @property
    def before(self) -> Cluster:
        """The cluster without the release."""
        return self.ledger.before if self.ledger else self.cluster

    @property
    def stored(self) -> Any:
        """What a snapshot keeps of the object, if it is there already."""
        if not self.api:
            return None
        found = self.before.objects(self.api.kind).get((self.namespace, self.obj.metadata.name))
        return found if type(found) is type(self.obj) else None

    def find(self, kind: str, name: str, namespace: str = "") -> Any:
        return self.cluster.objects(kind).get((namespace, name))

    def every(self, kind: str, namespace: str = "") -> Iterable[tuple[str, Any]]:
        """With their names."""
        found: Mapping[str, Any] = self.cluster.within(kind, namespace)
        return self.context.budget.over(found.items(), prices.ITEM) if found else ()

    def advice(self, kind: str, name: str, namespace: str = "") -> str:
        """For an object that is missing."""
        self.context.budget.spend(prices.MESSAGE)
        meant = did_you_mean(name, self.cluster.within(kind, namespace))
        return meant or "; create it, or name another"
