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
from kubeverdict.server.threads.options import core_options
from tests.server.calls import HTTP2_GREETING, failure, stalled
from tests.server.running import PATIENCE, eventually

METHOD = "/test/Method"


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
    """Serves `function` as a stream_unary method at every path."""
    started = []

    def start(function, *flags, executor=None, registered=None):
        router = Router(function)
        server = grpc.server(executor or ThreadPoolExecutor(4), [router], options=options(*flags))
        if registered:
            handler = grpc.stream_unary_rpc_method_handler(registered)
            server.add_registered_method_handlers("test", {"Registered": handler})
        address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
        server.start()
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


def reader(events):
    """A handler that reports its context, and then what its read gave."""

    def read(requests, context):
        events.put(context)
        try:
            request = next(requests, None)
        except grpc.RpcError:
            request = None
        events.put((request, context.is_active()))
        return b""

    return read


def wait_for_the_core(served):
    """Returns once the core has the earlier calls: it refuses this one's metadata by itself."""
    call = served.call.future(b"", metadata=[("padding", "x" * 100_000)], timeout=PATIENCE)
    assert call.code() == StatusCode.RESOURCE_EXHAUSTED


# Executors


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


def test_a_thread_is_free_once_its_handler_returns_even_if_nobody_reads_the_response(serve):
    served = serve(lambda requests, _: bytes(int(next(requests))), executor=ThreadPoolExecutor(1))
    unread = served.channel.unary_stream(METHOD)(b"3000000")
    unread.initial_metadata()
    assert served.call(b"1", timeout=PATIENCE) == b"\0"
    assert not unread.done()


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


# Unary methods that are registered as stream_unary


@pytest.mark.parametrize("message", [b"\xff not protobuf", b""])
def test_a_unary_caller_can_call_a_stream_unary_method_which_gets_its_bytes(serve, message):
    assert serve(echo).call(message, timeout=PATIENCE) == message


def test_the_handler_starts_before_the_request_and_another_thread_can_cancel_its_read(serve):
    events = SimpleQueue()
    call = stalled(serve(reader(events)).channel, METHOD)
    context = events.get(timeout=PATIENCE)
    assert context.peer().startswith("ipv4:127.0.0.1:")
    context.cancel()
    assert events.get(timeout=PATIENCE)[0] is None
    assert call.code() == StatusCode.CANCELLED


def test_a_call_without_a_request_is_still_active_after_the_read(serve):
    events = SimpleQueue()
    serve(reader(events)).channel.stream_unary(METHOD)(iter(()), timeout=PATIENCE)
    events.get()
    assert events.get() == (None, True)


def test_a_message_that_the_core_refuses_for_its_size_looks_like_a_cancelled_call(serve):
    events = SimpleQueue()
    served = serve(reader(events), "--max-message-bytes=1")
    assert failure(served.call, bytes(17 * 2**20)).code() == StatusCode.RESOURCE_EXHAUSTED
    context = events.get(timeout=PATIENCE)
    assert events.get(timeout=PATIENCE)[0] is None
    eventually(lambda: not context.is_active())


@pytest.mark.parametrize("compression", [grpc.Compression.Gzip, grpc.Compression.Deflate])
def test_a_compressed_message_reaches_the_handler_as_it_was_sent(serve, compression):
    received = serve(echo).call(bytes(100_000), compression=compression, timeout=PATIENCE)
    assert zlib.decompress(received, 32 + zlib.MAX_WBITS) == bytes(100_000)


def test_another_thread_can_end_an_upload_with_a_status(serve):
    events = SimpleQueue()
    call = stalled(serve(reader(events)).channel, METHOD)
    events.get(timeout=PATIENCE)._rpc_event.call.cancel(8, b"full")
    assert (call.code(), call.details()) == (StatusCode.RESOURCE_EXHAUSTED, "full")


def test_the_server_keeps_a_call_until_its_response_has_been_read(serve):
    served = serve(lambda *_: bytes(3_000_000))
    small_window = [("grpc.enable_http_proxy", 0), ("grpc.http2.bdp_probe", 0)]
    with grpc.insecure_channel(served.address, small_window) as channel:
        unread = channel.unary_stream(METHOD)(b"")
        unread.initial_metadata()
        assert served.server._state.rpc_states
        next(unread)
        eventually(lambda: not served.server._state.rpc_states)


# A call's context


def test_a_busy_handler_can_see_that_its_caller_has_gone_and_then_abort_quietly(serve, caplog):
    began, executor = threading.Event(), ThreadPoolExecutor(1)

    def work(requests, context):
        began.set()
        eventually(lambda: not context.is_active())
        context.abort(StatusCode.CANCELLED, "gone")

    call = serve(work, executor=executor).call.future(b"")
    assert began.wait(PATIENCE)
    call.cancel()
    executor.shutdown()
    assert caplog.records == []


def test_time_remaining_is_a_large_number_and_not_none_without_a_deadline(serve):
    remaining = serve(lambda _, context: str(context.time_remaining()).encode()).call(b"")
    assert float(remaining) > 10**9


# gRPC's core


def test_a_registered_method_does_not_wait_behind_other_calls_in_the_core(serve, release):
    order = []

    def note(name):
        def handle(requests, context):
            order.append(name)
            release.wait()
            return b""

        return handle

    flag = "--max-connection-calls=200"
    served = serve(note("other"), flag, executor=Inline(), registered=note("registered"))
    calls = [served.call.future(b"", timeout=PATIENCE) for _ in range(100)]
    eventually(lambda: order)
    calls.append(served.channel.unary_unary("/test/Registered").future(b"", timeout=PATIENCE))
    wait_for_the_core(served)
    release.set()
    assert {call.code() for call in calls} == {StatusCode.OK}
    assert order.index("registered") < 50


def test_the_core_keeps_thousands_of_calls_that_python_has_not_yet_accepted(serve, release):
    def block(requests, context):
        release.wait()
        return b""

    served = serve(block, "--max-connection-calls=4000", executor=Inline())
    calls = [served.call.future(b"", timeout=PATIENCE) for _ in range(3500)]
    wait_for_the_core(served)
    release.set()
    assert {call.code() for call in calls} == {StatusCode.OK}


def test_a_burst_past_the_limit_of_a_connection_loses_no_call(serve):
    served = serve(echo)
    served.call(b"", timeout=PATIENCE)  # By now the client has heard of the limit.
    calls = [served.call.future(b"", timeout=PATIENCE) for _ in range(3000)]
    assert {call.code() for call in calls} == {StatusCode.OK}


def test_a_request_that_is_not_being_read_stays_in_the_client(serve, release):
    sent = []

    def upload():
        for _ in range(1000):
            yield bytes(16 * 1024)
            sent.append(16 * 1024)

    def block(requests, context):
        release.wait()
        return b""

    served = serve(block)
    call = served.channel.stream_unary(METHOD).future(upload())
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
