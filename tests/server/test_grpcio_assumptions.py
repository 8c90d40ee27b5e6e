"""What server/threads/ assumes of grpcio, beyond what grpcio's docs promise.

Each test holds one assumption against a bare grpcio server, with our options for its core.
If one fails after an upgrade, its name says what has changed.
"""

import argparse
import socket
import threading
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from types import SimpleNamespace

import grpc
import pytest
from grpc import StatusCode

from kubeverdict.server import command
from kubeverdict.server.settings import Settings
from kubeverdict.server.threads.core import Method, canceller
from kubeverdict.server.threads.options import core_options
from tests.server.calls import HTTP2_GREETING, stalled
from tests.server.running import PATIENCE, eventually

METHOD, OTHER = "/test/Method", "/test/Other"


def options(*flags):
    parser = argparse.ArgumentParser()
    command.add_arguments(parser)
    return core_options(Settings.read(parser.parse_args(flags), {}))


class Router(grpc.GenericRpcHandler):
    def __init__(self, function):
        self.handler = grpc.stream_unary_rpc_method_handler(function)
        self.asked_on = []

    def service(self, details):
        self.asked_on.append(threading.current_thread())
        return self.handler


class Inline(ThreadPoolExecutor):
    def submit(self, fn, /, *args):
        fn(*args)
        return SimpleNamespace(add_done_callback=lambda callback: None)


@pytest.fixture
def serve():
    """Serves `function` as a stream_unary method at every path that `on_call` does not take."""
    started = []

    def start(function, *flags, executor=None, on_call=None):
        router = Router(function)
        server = grpc.server(executor or ThreadPoolExecutor(4), [router], options=options(*flags))
        methods = [Method(server, path, on_call) for path in (METHOD, OTHER) if on_call]
        address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
        server.start()
        for method in methods:
            method.listen()
        channel = grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])
        started.append((server, channel))
        call = channel.unary_unary(METHOD)
        return SimpleNamespace(
            server=server, address=address, router=router, channel=channel, call=call
        )

    yield start
    for server, channel in started:
        channel.close()
        server.stop(0).wait(PATIENCE)


@pytest.fixture
def release(serve):
    """An event for handlers to wait on. It is set before the servers stop."""
    event = threading.Event()
    yield event
    event.set()


def echo(requests, context):
    return next(requests)


@pytest.fixture
def accept(serve):
    """A server that hands over each call of METHOD as the core gives it, with `next_call`."""

    def start(*flags, on_call=None):
        calls = SimpleQueue()
        served = serve(echo, *flags, on_call=on_call or calls.put)
        served.next_call = lambda: calls.get(timeout=PATIENCE)
        return served

    return start


def answer(rpc):
    rpc.finish(StatusCode.OK, b"", lambda: None)


def wait_for_the_core(served):
    """Returns once the core has the earlier calls: it refuses this one's metadata by itself."""
    call = served.call.future(b"", metadata=[("padding", "x" * 100_000)], timeout=PATIENCE)
    assert call.code() == StatusCode.RESOURCE_EXHAUSTED


# The executors of streams


def test_experimental_thread_pool_chooses_the_executor_of_a_handler(serve):
    def name_of_thread(requests, context):
        return threading.current_thread().name.encode()

    name_of_thread.experimental_thread_pool = ThreadPoolExecutor(1, "chosen")
    assert serve(name_of_thread).call(b"", timeout=PATIENCE) == b"chosen_0"


def test_submit_is_all_that_is_used_of_an_executor(serve):
    used = set()

    class Watched(Inline):
        def __getattribute__(self, name):
            used.add(name)
            return super().__getattribute__(name)

    executor = Watched()
    used.clear()
    served = serve(lambda *_: b"", executor=executor)
    served.call(b"", timeout=PATIENCE)
    assert served.server.stop(PATIENCE).wait(PATIENCE)
    assert used == {"submit"}


def test_a_future_that_never_finishes_holds_up_neither_calls_nor_shutdown(serve):
    served = serve(lambda *_: b"done", executor=Inline())
    assert {served.call(b"", timeout=PATIENCE) for _ in range(200)} == {b"done"}
    assert served.server.stop(10 * PATIENCE).wait(PATIENCE)


# Refusals


def test_the_router_is_asked_for_each_call_on_the_one_thread_that_submits_it(serve):
    submitted_on = []

    def note_thread(requests, context):
        submitted_on.append(threading.current_thread())
        return b""

    served = serve(note_thread, executor=Inline())
    for _ in range(3):
        served.call(b"", timeout=PATIENCE)
    assert served.router.asked_on == submitted_on == [submitted_on[0]] * 3


def test_a_handler_can_abort_on_the_accepting_thread_before_the_request_arrives(serve):
    def refuse(requests, context):
        context.abort(StatusCode.RESOURCE_EXHAUSTED, "full")

    channel = serve(refuse, executor=Inline()).channel
    for _ in range(2):
        error = stalled(channel, METHOD).exception(PATIENCE)
        assert (error.code(), error.details()) == (StatusCode.RESOURCE_EXHAUSTED, "full")


def test_another_thread_can_end_a_stream_with_a_status(serve):
    contexts = SimpleQueue()
    served = serve(lambda requests, context: contexts.put(context) or next(requests))
    call = stalled(served.channel, METHOD)
    canceller(contexts.get(timeout=PATIENCE))(StatusCode.RESOURCE_EXHAUSTED, "full")
    assert (call.code(), call.details()) == (StatusCode.RESOURCE_EXHAUSTED, "full")


# Unary calls, straight on the core


@pytest.mark.parametrize("message", [b"\xff not protobuf", b""])
def test_grpcios_loop_runs_our_callbacks_and_a_call_gives_its_bytes(accept, message):
    served = accept()
    call = served.call.future(message)
    rpc = served.next_call()
    assert rpc.peer().startswith("ipv4:127.0.0.1:")
    assert rpc.seconds_left() > 10**9
    rpc.finish(StatusCode.OK, rpc.read(), lambda: None)
    assert call.result(PATIENCE) == message


@pytest.mark.parametrize("compression", [grpc.Compression.Gzip, grpc.Compression.Deflate])
def test_a_compressed_message_arrives_as_it_was_sent(accept, compression):
    served = accept()
    call = served.call.future(bytes(100_000), compression=compression)
    assert zlib.decompress(served.next_call().read(), 32 + zlib.MAX_WBITS) == bytes(100_000)
    call.cancel()


def test_another_thread_can_end_an_upload_with_a_status(accept):
    served = accept()
    call, rpc = stalled(served.channel, METHOD), served.next_call()
    threading.Timer(0.05, rpc.cancel_upload, [StatusCode.RESOURCE_EXHAUSTED, "full"]).start()
    assert rpc.read() is None
    assert (call.code(), call.details()) == (StatusCode.RESOURCE_EXHAUSTED, "full")


def test_an_empty_batch_ends_after_the_read_of_a_message_that_has_arrived(accept):
    def read_and_cancel(rpc):
        rpc.start_reading()
        time.sleep(0.5)  # The message arrives while grpcio's loop is busy.
        rpc.cancel_upload(StatusCode.RESOURCE_EXHAUSTED, "full")
        threading.Timer(0.1, answer, [rpc]).start()

    assert accept(on_call=read_and_cancel).call.future(b"").code() == StatusCode.OK


def test_after_two_reads_a_call_without_a_request_differs_from_a_cancelled_one(accept):
    served = accept()
    empty = served.channel.stream_unary(METHOD).future(iter(()))
    rpc = served.next_call()
    assert (rpc.read(), rpc.read(), rpc.active) == (None, None, True)
    empty.cancel()

    call, rpc = stalled(served.channel, METHOD), served.next_call()
    threading.Timer(0.05, call.cancel).start()
    assert (rpc.read(), rpc.read(), rpc.active) == (None, None, False)


def test_a_message_that_the_core_refuses_for_its_size_looks_like_a_cancelled_call(accept):
    served = accept("--max-message-bytes=1")
    call, rpc = served.call.future(bytes(17 * 2**20)), served.next_call()
    assert rpc.read() is None
    assert call.code() == StatusCode.RESOURCE_EXHAUSTED
    eventually(lambda: not rpc.active)


def test_a_response_counts_as_sent_only_once_it_is_read(accept):
    served, sent = accept(), threading.Event()
    small_window = [("grpc.enable_http_proxy", 0), ("grpc.http2.bdp_probe", 0)]
    with grpc.insecure_channel(served.address, small_window) as channel:
        unread = channel.unary_stream(METHOD)(b"")
        served.next_call().finish(StatusCode.OK, bytes(3_000_000), sent.set)
        unread.initial_metadata()
        assert not sent.is_set()
        next(unread)
        assert sent.wait(PATIENCE)


# The core's queues and limits


def test_one_method_does_not_wait_behind_the_calls_of_another(accept, release):
    order = []

    def note(rpc):
        order.append("other" if rpc.seconds_left() > 10**9 else "first")
        release.wait()
        answer(rpc)

    served = accept("--max-connection-calls=200", on_call=note)
    calls = [served.call.future(b"", timeout=PATIENCE) for _ in range(100)]
    eventually(lambda: order)
    calls.append(served.channel.unary_unary(OTHER).future(b""))
    wait_for_the_core(served)
    release.set()
    assert {call.code() for call in calls} == {StatusCode.OK}
    assert order.index("other") < 50


def test_the_core_keeps_thousands_of_calls_that_python_has_not_yet_accepted(accept, release):
    served = accept(
        "--max-connection-calls=4000", on_call=lambda rpc: release.wait() and answer(rpc)
    )
    calls = [served.call.future(b"", timeout=PATIENCE) for _ in range(3500)]
    wait_for_the_core(served)
    release.set()
    assert {call.code() for call in calls} == {StatusCode.OK}


def test_a_burst_past_the_limit_of_a_connection_loses_no_call(accept):
    served = accept(on_call=answer)
    served.call(b"", timeout=PATIENCE)  # By now the client has heard of the limit.
    calls = [served.call.future(b"", timeout=PATIENCE) for _ in range(3000)]
    assert {call.code() for call in calls} == {StatusCode.OK}


def test_a_request_that_is_not_being_read_stays_in_the_client(accept):
    sent = []

    def upload():
        for _ in range(1000):
            yield bytes(16 * 1024)
            sent.append(16 * 1024)

    call = accept().channel.stream_unary(METHOD).future(upload())
    eventually(lambda: sent)
    time.sleep(0.5)  # Time to send more, if flow control allowed it.
    assert sum(sent) <= 256 * 1024
    call.cancel()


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


def test_a_taken_port_is_refused_and_not_shared(serve):
    second = grpc.server(ThreadPoolExecutor(1), options=options())
    with pytest.raises(RuntimeError):
        second.add_insecure_port(serve(echo).address)
