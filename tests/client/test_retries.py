"""Which failures the client tries again, against a server that fails as it is told."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from grpc import StatusCode

from kubeverdict.client import CallError, Client
from kubeverdict.v1 import service_pb2 as api
from kubeverdict.v1.service_pb2_grpc import (
    ValidationServiceServicer,
    add_ValidationServiceServicer_to_server,
)
from tests.server.running import PATIENCE, eventually


class Scripted(ValidationServiceServicer):
    """Fails with each of `codes` in turn, and then answers once `open` is set."""

    def __init__(self):
        self.codes = []
        self.calls = 0
        self.open = threading.Event()
        self.open.set()
        self.verdict = api.Verdict(outcome=api.OUTCOME_VALID)

    def Validate(self, request, context):
        self.calls += 1
        if self.codes:
            context.abort(self.codes.pop(0), "as told")
        self.open.wait()
        return api.ValidateResponse(verdict=self.verdict)


@pytest.fixture
def scripted():
    servicer = Scripted()
    server = grpc.server(ThreadPoolExecutor(2))
    add_ValidationServiceServicer_to_server(servicer, server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    with Client(f"127.0.0.1:{port}", timeout=PATIENCE) as client:
        yield servicer, client
    servicer.open.set()
    server.stop(None)


def code_of(client, **keywords):
    with pytest.raises(CallError) as raised:
        client.validate("", **keywords)
    return raised.value.code


def test_unavailable_and_cancelled_are_retried_even_for_a_large_request(scripted):
    servicer, client = scripted
    servicer.codes = [StatusCode.UNAVAILABLE, StatusCode.CANCELLED] * 2 + [StatusCode.UNAVAILABLE]
    assert client.validate("x" * 2**20).outcome == api.OUTCOME_VALID
    assert servicer.calls == 6


@pytest.mark.parametrize(
    "code", [StatusCode.INVALID_ARGUMENT, StatusCode.RESOURCE_EXHAUSTED, StatusCode.INTERNAL]
)
def test_other_failures_are_not(scripted, code):
    servicer, client = scripted
    servicer.codes = [code]
    assert (code_of(client), servicer.calls) == (code, 1)


def test_a_silent_server_meets_the_deadline(scripted):
    servicer, client = scripted
    servicer.open.clear()
    assert code_of(client, timeout=0.1) == StatusCode.DEADLINE_EXCEEDED


def test_retries_end_at_the_deadline_and_name_the_address():
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unanswered.getsockname()[1]}"
        complaint = rf"no answer from {address} within 0\.3 s"
        with Client(address, timeout=0.3) as client, pytest.raises(CallError, match=complaint):
            client.validate("")


def test_closing_cancels_for_good(scripted):
    servicer, client = scripted
    servicer.open.clear()
    with ThreadPoolExecutor(1) as pool:
        under_way = pool.submit(code_of, client)
        eventually(lambda: servicer.calls)
        client.close()
    assert under_way.result() == code_of(client) == StatusCode.CANCELLED
    assert servicer.calls == 1


def test_an_answer_may_pass_four_mebibytes(scripted):
    servicer, client = scripted
    servicer.verdict.unchecked.append("x" * 5 * 2**20)
    assert client.validate("") == servicer.verdict
