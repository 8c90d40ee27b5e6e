"""One caller cannot stall the rest, and too many callers are refused."""

import json
import threading
from unittest.mock import Mock

import pytest
from grpc import StatusCode

from kubeverdict.engine import Engine
from kubeverdict.server.threads import Overloaded
from kubeverdict.server.threads.allowance import Allowance
from kubeverdict.server.threads.call import Shared
from kubeverdict.server.threads.pool import Pool
from kubeverdict.v1 import service_pb2 as api
from tests.server.calls import (
    RIGGED,
    ask,
    claim,
    failure,
    handled,
    health,
    occupy,
    serves,
    stalled,
)
from tests.server.running import PATIENCE, eventually


def started(server):
    return server.metric("grpc_server_started_total")


def test_stalled_uploads_shut_out_neither_calls_nor_probes(start_server):
    server = start_server("--upload-timeout=1h")
    one, another = server.channel(), server.channel()
    uploads = [stalled(one) for _ in range(32)]
    probes = [stalled(another, "/grpc.health.v1.Health/Check") for _ in range(4)]
    eventually(lambda: started(server) == 32)
    assert serves(server.stub())
    assert health(another) == "SERVING"
    assert not any(call.done() for call in uploads + probes)


def test_a_stalled_upload_is_cancelled_and_counted(start_server):
    server = start_server("--upload-timeout=100ms")
    assert stalled(server.channel()).exception(PATIENCE).code() == StatusCode.CANCELLED
    eventually(lambda: handled(server, "Canceled") == 1)
    eventually(lambda: "request did not arrive peer=ipv4:127.0.0.1:" in server.log)


def test_threads_are_taken_back_when_none_is_left(start_server, tmp_path):
    server = start_server("--threads=1", "--max-threads=2", "--upload-timeout=1h", module=RIGGED)
    uploads = [stalled(server.channel()) for _ in range(2)]
    eventually(lambda: started(server) == 2)
    assert serves(server.stub())
    assert {upload.exception(PATIENCE).code() for upload in uploads} == {StatusCode.CANCELLED}

    (older,) = occupy(server, f"spin {tmp_path}/go")
    (younger,) = occupy(server, f"spin {tmp_path}/go")
    assert serves(server.stub())
    assert younger.exception().code() == StatusCode.RESOURCE_EXHAUSTED
    (tmp_path / "go").touch()
    assert older.code() == StatusCode.OK


def test_a_batch_that_is_preempted_within_an_item_ends_and_reports_no_bug():
    long_expression = " || ".join(f"device.driver == 'd{n}'" for n in range(100))
    selectors = [{"cel": {"expression": f"{long_expression} || {n} > 0"}} for n in range(32)]
    device_class = claim() | {"kind": "DeviceClass", "spec": {"selectors": selectors}}
    request = api.ValidateBatchRequest(items=[{"object": ask(device_class).object}])
    bugs = []
    checkpoint = Mock(side_effect=[None, None, Overloaded("", "max_threads", 1)])
    with pytest.raises(Overloaded):
        Engine(on_bug=bugs.append).validate_batch(request, checkpoint=checkpoint)
    assert bugs == []


def test_long_calls_do_not_shut_out_small_ones(start_server, tmp_path):
    server = start_server(module=RIGGED)
    long_calls = occupy(server, f"spin {tmp_path}/go", 12)
    assert serves(server.stub())
    (tmp_path / "go").touch()
    assert {call.code() for call in long_calls} == {StatusCode.OK}


def test_a_large_object_does_not_hold_up_the_turns_of_small_requests(start_server, tmp_path):
    server = start_server(module=RIGGED)
    (large,) = occupy(server, f"block {tmp_path}/go" + " " * 300_000)
    (long_call,) = occupy(server, f"spin {tmp_path}/never")
    assert long_call.cancel()  # Which it notices only at a turn.
    eventually(lambda: handled(server, "Canceled") == 1)
    assert not large.done()


def test_a_large_batch_lets_small_calls_by_and_stops_when_its_caller_goes(start_server):
    server = start_server("--threads=1", "--max-batch-items=1000000")
    items = 100_000
    item = {"object": {"manifest": "{apiVersion: v1, kind: Pod, metadata: {name: [a]}}"}}
    request = api.ValidateBatchRequest(items=[api.ValidateBatchRequest.Item(**item)] * items)
    batch = server.stub().ValidateBatch.future(request)
    eventually(lambda: server.metric("kubeverdict_verdicts_total"))
    assert serves(server.stub())
    assert batch.cancel()
    eventually(lambda: handled(server, "Canceled", grpc_method="ValidateBatch"))
    assert server.metric("kubeverdict_verdicts_total") < items


def test_work_stops_at_the_deadline(start_server, tmp_path):
    server = start_server(module=RIGGED)
    stub = server.stub()
    assert serves(stub)
    error = failure(stub.Validate, ask(f"spin {tmp_path}/never"), timeout=1)
    assert error.code() == StatusCode.DEADLINE_EXCEEDED
    eventually(lambda: handled(server, "DeadlineExceeded") + handled(server, "Canceled") == 1)


def test_overload_is_refused_and_counted_while_health_answers(start_server, tmp_path):
    server = start_server("--threads=1", "--max-threads=1", "--max-waiting-calls=3", module=RIGGED)
    blocked = occupy(server, f"block {tmp_path}/go")
    stub = server.stub()
    calls = [stub.Validate.future(ask(claim()), timeout=PATIENCE) for _ in range(10)]
    eventually(lambda: sum(call.done() for call in calls) == 7)
    refused = [call for call in calls if call.done()]
    assert {call.code() for call in refused} == {StatusCode.RESOURCE_EXHAUSTED}
    assert "would make 4 that wait for a thread, and the limit is 3" in refused[0].details()
    assert handled(server, "ResourceExhausted") == 7
    assert health(server.channel()) == "SERVING"
    assert server.get("/healthz")[0] == 200

    (tmp_path / "go").touch()
    assert [call.code() for call in blocked + calls].count(StatusCode.OK) == 4
    assert started(server) == server.metric("grpc_server_handled_total") == 11


def test_a_burst_on_one_connection_waits_in_the_caller(server):
    stub, request = server.stub(), ask(claim())
    assert serves(stub)  # By now the caller has heard of the limit.
    calls = [stub.Validate.future(request, timeout=PATIENCE) for _ in range(500)]
    assert {call.code() for call in calls} == {StatusCode.OK}


def test_large_requests_share_a_budget(start_server, tmp_path):
    server = start_server("--max-working-bytes=1MiB", module=RIGGED)
    padding = " " * 600_000
    (blocked,) = occupy(server, f"block {tmp_path}/go{padding}")
    large = ask(json.dumps(claim()) + padding)
    error = failure(server.stub().Validate, large)
    assert error.code() == StatusCode.RESOURCE_EXHAUSTED
    assert "the limit is 1048576" in error.details()
    assert serves(server.stub())

    (tmp_path / "go").touch()
    assert blocked.code() == StatusCode.OK
    assert server.stub().Validate(large).verdict.outcome == api.OUTCOME_VALID


def test_extra_threads_come_and_go():
    pool = Pool(threads=1, max_threads=3, upload_timeout=PATIENCE, shared=Shared(Allowance(1, 1)))
    release = threading.Event()
    for _ in range(5):
        pool.submit(lambda call: (StatusCode.OK, bytes(release.wait())), Mock())
    eventually(lambda: pool.supervise() or pool.jobs.qsize() == 2)
    assert len(pool.workers) == 3
    release.set()
    eventually(lambda: pool.supervise() or len(pool.workers) == 1)
