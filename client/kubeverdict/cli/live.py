"""`--live`: the cluster of the kubeconfig, in place of files. Others never load its client."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from kubeverdict.cli.exits import ServerError, UsageError
from kubeverdict.cli.files import Problem, name_of
from kubeverdict.cli.manifests import Manifest
from kubeverdict.cli.snapshots import read_snapshot
from kubeverdict.cli.terminal import print_error
from kubeverdict.engine import Cluster, Parsed, nearest_version

if TYPE_CHECKING:
    from kubeverdict.live import Connection, Listing

_REQUESTS_AT_ONCE = 16


@contextmanager
def connected(arguments: Namespace) -> Iterator[Connection]:
    from kubeverdict.live import ConfigError, Connection, Forbidden, LiveError

    try:
        yield Connection(arguments.kubeconfig, arguments.context)
    except (ConfigError, Forbidden) as error:
        raise UsageError(str(error)) from None
    except LiveError as error:
        raise ServerError(str(error)) from None


@contextmanager
def open_live(arguments: Namespace) -> Iterator[Connection | None]:
    """None without --live. It fills in the namespace and the version, unless they were named."""
    if not arguments.live:
        yield None
        return
    with connected(arguments) as connection:
        arguments.namespace = arguments.namespace or connection.namespace
        if not arguments.kubernetes_version:
            reported = connection.version()
            arguments.kubernetes_version = judged = nearest_version([reported])
            if not reported.startswith(f"v{judged}."):
                print_error(f"the cluster runs {reported}, and is judged as the nearest, {judged}")
        yield connection


def read_cluster(
    connection: Connection | None,
    paths: list[str],
    read: Callable[[Iterable[Parsed]], Cluster],
    depth: int,
    namespaces: Collection[str] | None = None,
    everywhere: Collection[str] = (),
) -> Cluster:
    """The files are laid over the live cluster. The last two narrow its Listing."""
    if not connection:
        return read_snapshot(paths, read, depth)
    from kubeverdict.live import Listing

    listing = Listing(connection, namespaces, everywhere)
    cluster = read_snapshot(paths, read, depth, below=listing.documents())
    listing.mark_listed(cluster)
    tell_of_forbidden(listing)
    return cluster


def no_nodes(arguments: Namespace, snapshot_command: str) -> UsageError:
    if arguments.live:
        return UsageError("the cluster has no Node")
    if arguments.cluster:
        advice = f"take a snapshot with: {snapshot_command}"
        return UsageError(f"{name_of(arguments.cluster[0])}: found no Node; {advice}")
    return UsageError("--server: it holds no Node; start it with --watch, or add --live")


def read_stored(
    listing: Listing, manifests: Iterable[Manifest], namespace: str
) -> tuple[list[Parsed], list[Problem]]:
    """The objects that these would replace, and those of which that is not known."""
    from concurrent.futures import ThreadPoolExecutor

    from kubeverdict.live import Forbidden

    def get(manifest: Manifest) -> Parsed | Problem | None:
        try:
            return listing.stored(manifest.parsed, namespace)
        except Forbidden as error:
            return manifest.problem(f"can be judged only as a create, since {error}")

    # The threads end here, since `check` cannot fork its workers beside them.
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        found = list(pool.map(get, manifests))
    stored = {
        (each.header()[0].rpartition("/")[0], each.kind, each.names()): each
        for each in found
        if isinstance(each, Parsed)
    }
    return list(stored.values()), [each for each in found if isinstance(each, Problem)]


def tell_of_forbidden(listing: Listing) -> None:
    if kinds := ", ".join(listing.forbidden):
        print_error(f"you may not list these kinds, so what hangs on them is not judged: {kinds}")
