"""What callers may expect of a connection, and what we may use of grpcio to give it."""

import ast
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import grpc
import pytest
from grpc import StatusCode

from kubeverdict.server import command
from kubeverdict.server.help import Parser
from kubeverdict.server.settings import Settings
from kubeverdict.server.transport.options import core_options
from kubeverdict.v1.service_pb2_grpc import ValidationServiceStub
from tests.server.calls import HTTP2_GREETING, ask, claim, serves
from tests.server.running import PATIENCE, ROOT, eventually
from tests.server.slow_link import SlowLink


def options():
    parser = Parser(summary=command.SUMMARY)
    command.add_arguments(parser)
    return core_options(Settings.read(parser.parse_args([]), {}))


def private_names(source):
    """Those that it imports or takes from anything but `self`, and grpcio's experiments."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(names=aliases):
                names = [alias.name for alias in aliases]
            case ast.ImportFrom(module=module, names=aliases):
                names = [f"{module}.{alias.name}" for alias in aliases]
            case ast.Attribute(value=ast.Name(id="self")):
                continue
            case ast.Attribute(attr=name):
                names = [name]
            case ast.Call(func=ast.Name(id="getattr"), args=[_, ast.Constant(value=name), *_]):
                names = [name]
            case _:
                continue
        for part in ".".join(names).split("."):
            if part.startswith(("_", "experimental")) and not part.endswith("__"):
                yield part


@pytest.mark.parametrize(
    "source",
    [
        "from grpc._cython import cygrpc",
        "from grpc import _server",
        "import grpc.experimental",
        "self._grpc._state",
        "getattr(context, '_rpc_event')",
        "handler.experimental_thread_pool = pool",
    ],
)
def test_a_private_name_is_noticed(source):
    assert len(list(private_names(source))) == 1


def test_the_server_uses_only_public_names():
    files = (ROOT / "server/kubeverdict/server").rglob("*.py")
    used = {name for file in files for name in private_names(file.read_text())}
    assert used == {"_replace", "_clear_type_cache"}  # Python's library reference has both.


def test_an_upload_moves_megabytes_in_one_round_trip(server):
    with (
        closing(SlowLink(server.port, round_trip=0.01)) as link,
        grpc.insecure_channel(link.address, [("grpc.enable_http_proxy", 0)]) as channel,
    ):
        stub, large = ValidationServiceStub(channel), ask(" " * 4_000_000)
        stub.Validate(large, timeout=PATIENCE)  # By now the server has measured the link.
        link.holds_replies, link.uploaded = True, 0
        call = stub.Validate.future(large, timeout=PATIENCE)
        eventually(lambda: link.uploaded > 3_000_000)
        link.holds_replies = False
        assert call.code() == StatusCode.OK


@pytest.mark.parametrize("size", [12_000, 60_000])
def test_a_long_token_fails_no_call(server, size):
    stub, request = server.stub(), ask(claim())
    token = [("authorization", "Bearer " + "x" * size)]
    calls = [stub.Validate.future(request, metadata=token, timeout=PATIENCE) for _ in range(20)]
    assert {call.code() for call in calls} == {StatusCode.OK}


def test_a_burst_on_one_connection_waits_in_the_caller(server):
    stub, request = server.stub(), ask(claim())
    assert serves(stub)  # By now the caller has heard of the limit.
    calls = [stub.Validate.future(request, timeout=PATIENCE) for _ in range(500)]
    assert {call.code() for call in calls} == {StatusCode.OK}


def test_a_connection_without_calls_may_be_pinged():
    interval = "grpc.http2.min_ping_interval_without_data_ms"
    assert dict(options())[interval] <= 5000  # Half of the least that grpc-go allows its callers.
    server = grpc.server(ThreadPoolExecutor(1), options=(dict(options()) | {interval: 1}).items())
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    with socket.create_connection(("127.0.0.1", port), PATIENCE) as connection:
        connection.sendall(HTTP2_GREETING)
        received = b""
        for number in range(8):
            payload = b"number %d" % number
            connection.sendall(b"\0\0\x08\x06\0\0\0\0\0" + payload)
            while payload not in received:
                received += (more := connection.recv(1000))
                assert more, "the server hung up"
            time.sleep(0.02)
    server.stop(0)


def test_a_taken_port_is_refused_and_not_shared():
    first, second = (grpc.server(ThreadPoolExecutor(1), options=options()) for _ in range(2))
    port = first.add_insecure_port("127.0.0.1:0")
    first.start()
    with pytest.raises(RuntimeError):
        second.add_insecure_port(f"127.0.0.1:{port}")
    first.stop(0)
