"""Server reflection, with which grpcurl and its like learn the API."""

from collections.abc import Iterable
from typing import Any

from google.protobuf import descriptor_pool
from grpc_reflection.v1alpha import reflection, reflection_pb2

from kubeverdict.server.routing import Route
from kubeverdict.server.streams import Streams


class _Descriptors:
    """The default pool, which by itself does not know a method as a symbol."""

    def __getattr__(self, name: str) -> Any:
        return getattr(descriptor_pool.Default(), name)

    def FindFileContainingSymbol(self, symbol: str) -> Any:
        pool = descriptor_pool.Default()
        try:
            return pool.FindFileContainingSymbol(symbol)
        except KeyError:
            return pool.FindMethodByName(symbol).containing_service.file


def routes(service_names: Iterable[str], streams: Streams) -> dict[str, Route]:
    pool: Any = _Descriptors()
    servicer = reflection.ReflectionServicer([*service_names, reflection.SERVICE_NAME], pool)
    route = streams.route(reflection_pb2.ServerReflectionRequest, servicer.ServerReflectionInfo)
    # grpcio has only v1alpha, but v1 is the same on the wire, and newer tools ask for it first.
    return {
        f"/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo": route
        for version in ("v1", "v1alpha")
    }
