"""Runs gRPC handlers on threads, so that no caller can stall the others.

All that relies on grpcio's internals or undocumented behaviour is in this package.
tests/server/test_grpcio_assumptions.py tests each assumption against the installed grpcio.
"""

from kubeverdict.server.threads.call import Call
from kubeverdict.server.threads.compression import inflate
from kubeverdict.server.threads.core import Rpc
from kubeverdict.server.threads.grpc_server import GrpcServer
from kubeverdict.server.threads.refusals import Overloaded, TooLarge

__all__ = ["Call", "GrpcServer", "Overloaded", "Rpc", "TooLarge", "inflate"]
