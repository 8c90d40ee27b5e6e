"""Server reflection, with which grpcurl and its like learn the API."""

from collections.abc import Iterable

from grpc_reflection.v1alpha import reflection, reflection_pb2

from kubeverdict.server.routing import Route
from kubeverdict.server.streams import Streams


def routes(service_names: Iterable[str], streams: Streams) -> dict[str, Route]:
    servicer = reflection.ReflectionServicer([*service_names, reflection.SERVICE_NAME])
    route = streams.route(reflection_pb2.ServerReflectionRequest, servicer.ServerReflectionInfo)
    # grpcio has only v1alpha, but v1 is the same on the wire, and newer tools ask for it first.
    return {
        f"/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo": route
        for version in ("v1", "v1alpha")
    }
