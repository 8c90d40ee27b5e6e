"""Finds the handler of a call, or refuses the call before it takes up a thread."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import grpc

from kubeverdict.server.executors import Inline


class Route(NamedTuple):
    is_full: Callable[[], bool]
    handler: grpc.RpcMethodHandler[Any, Any]
    refusal: grpc.RpcMethodHandler[Any, Any]


class Router(grpc.GenericRpcHandler):
    def __init__(self, routes: Mapping[str, Route]) -> None:
        self._routes = routes

    def service(self, details: grpc.HandlerCallDetails) -> grpc.RpcMethodHandler[Any, Any] | None:
        route = self._routes.get(details.method)
        if route is None:
            return None
        return route.refusal if route.is_full() else route.handler


def refusal(
    reason: str, on_refused: Callable[[], None] = lambda: None
) -> grpc.RpcMethodHandler[Any, Any]:
    """Answers RESOURCE_EXHAUSTED without reading the request, and so without waiting."""

    @Inline().runs
    def refuse(requests: Iterator[bytes], context: grpc.ServicerContext) -> None:
        on_refused()
        context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, reason)

    return grpc.stream_unary_rpc_method_handler(refuse)
