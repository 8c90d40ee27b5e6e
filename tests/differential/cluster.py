"""kube-apiserver with one set of gates, over a store that holds one old object at a time."""

import http.client
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from itertools import combinations, islice

from tests.apiserver import (
    BETA_GATES,
    GATES,
    NAMESPACES,
    ApiServer,
    Json,
    address,
    collection,
    start,
    verdict,
)
from tests.differential.meta import NAMES, ROOMY_NAMESPACE

# Each gate is open in its own two of five mixed sets. So for any two gates, some set has the first
# open and the second closed.
_PAIRS = dict(zip(GATES, islice(combinations(range(5), 2), len(GATES)), strict=True))
GATE_SETS = {
    "open": GATES,
    "default": BETA_GATES,
    "closed": (),
    **{f"mixed-{n}": tuple(gate for gate in GATES if n in _PAIRS[gate]) for n in range(5)},
}


@dataclass(frozen=True, eq=False)
class Old:
    manifest: Json
    with_all_gates: bool
    """It was stored before the cluster's gates were closed."""


class Cluster:
    def __init__(self, server: ApiServer, gates: tuple[str, ...], with_all_gates: ApiServer):
        self.gates = gates
        self._server, self._with_all_gates = server, with_all_gates
        self._old: Old | None = None
        self._stored: Json | None = None

    def hold(self, old: Old | None) -> Json | None:
        """Makes it the only stored object, if it is valid, and gives it as it is read back."""
        if old is self._old:
            return self._stored
        if self._stored:
            self._with_all_gates.remove(self._stored)
        self._old, self._stored = old, None
        if old and _is_plainly_named(old.manifest):
            writer = self._with_all_gates if old.with_all_gates else self._server
            try:
                self._stored = writer.store(old.manifest)
            except (ValueError, OSError, http.client.HTTPException):
                self._with_all_gates.remove(old.manifest)
        return self._stored

    def create(self, new: Json) -> Json:
        """The URL names the object's own namespace, unless that is no string."""
        namespace = new.get("metadata", {}).get("namespace")
        where = new if isinstance(namespace, str) else new | {"metadata": {}}
        return self._dry_run("POST", collection(where), new)

    def update(self, new: Json, subresource: str) -> Json:
        """Of the object that is held."""
        return self._dry_run("PUT", f"{address(self._stored)}/{subresource}".rstrip("/"), new)

    def _dry_run(self, method, path, new):
        try:
            return self._server.dry_run(method, path, new)
        except http.client.RemoteDisconnected:
            return verdict(500, {"message": "the handler panicked"})


@contextmanager
def writer() -> Iterator[ApiServer]:
    """A server with every gate open, whose etcd the others share."""
    with start(GATES, frugal=True) as server:
        server.allow_admin_access(ROOMY_NAMESPACE)
        yield server


@contextmanager
def cluster_with(gates: tuple[str, ...], first: ApiServer) -> Iterator[Cluster]:
    own = nullcontext(first) if gates == GATES else start(gates, beside=first, frugal=True)
    with own as server:
        cluster = Cluster(server, gates, first)
        yield cluster
        cluster.hold(None)


def _is_plainly_named(manifest):
    """Otherwise it might be stored where it cannot be found and removed."""
    metadata = manifest.get("metadata", {})
    return metadata.get("name") in NAMES and metadata.get("namespace", "default") in NAMESPACES
