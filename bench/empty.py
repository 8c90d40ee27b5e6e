"""The floor for one call: python -m bench.empty ADDRESS serves grpcio handlers that do nothing."""

import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc

nothing: "grpc.RpcMethodHandler[Any, Any]" = grpc.unary_unary_rpc_method_handler(lambda *_: b"")
methods = dict.fromkeys(("Validate", "ValidateUpdate", "ValidateBatch"), nothing)
handler = grpc.method_handlers_generic_handler("kubeverdict.v1.ValidationService", methods)
server = grpc.server(ThreadPoolExecutor(4), [handler])
server.add_insecure_port(sys.argv[1])
server.start()
server.wait_for_termination()
