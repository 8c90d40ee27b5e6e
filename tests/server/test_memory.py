"""However many large calls come at once, the server holds a bounded amount, and gives it back."""

import gzip
import json
import random
import re
import sys
import zlib
from pathlib import Path

import pytest
from grpc import Compression, RpcError, StatusCode

from kubeverdict.server.threads import TooLarge, inflate
from kubeverdict.v1 import service_pb2 as api
from tests.server.calls import RIGGED, SERVICE, ask, claim, handled, occupy, serves, stalled
from tests.server.running import PATIENCE, eventually

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells the memory")


def mebibytes(server, measure):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(rf"{measure}:\s*(\d+)", status)[1]) / 1024


@pytest.mark.parametrize("compression", [Compression.Gzip, Compression.Deflate])
@pytest.mark.parametrize("padding", [1000, 2_000_000])
def test_a_compressed_call_is_answered(server, compression, padding):
    request = ask(json.dumps(claim()) + " " * padding)
    response = server.stub().Validate(request, compression=compression, timeout=PATIENCE)
    assert response.verdict.outcome == api.OUTCOME_VALID


@pytest.mark.parametrize("compress", [gzip.compress, zlib.compress, bytes])
@pytest.mark.parametrize("size", [1, 256 * 1024, 700_000])
def test_inflating_gives_the_message_and_charges_for_it(compress, size):
    for message in (b"\n" * size, b"\n" + random.Random(0).randbytes(size - 1)):
        charges = []
        assert inflate(compress(message), 10**6, charges.append) == message
        assert sum(charges) == size


def test_what_only_begins_like_a_compressed_message_is_left_to_the_parser():
    whole = gzip.compress(b"\n" * 1000)
    for data in (whole[:-1], whole + b"\0", b"\x18\x02", b"x\x01"):
        assert inflate(data, 10**6) == data


def test_inflating_stops_at_the_limit():
    charges = []
    with pytest.raises(TooLarge, match="at least 524288 bytes, and the limit is 300000"):
        inflate(gzip.compress(bytes(10**7)), 300_000, charges.append)
    assert sum(charges) <= 300_000


@linux_only
def test_compressed_calls_are_inflated_one_at_a_time_and_the_memory_returns(start_server):
    server = start_server()
    before = mebibytes(server, "VmRSS")
    # Compressed once and by hand, to spare the client: the server goes by the bytes.
    bomb = gzip.compress(ask(" " * 31 * 2**20).SerializeToString())
    methods = [server.channel().unary_unary(f"/{SERVICE}/Validate") for _ in range(2)]
    calls = [method.future(bomb, timeout=PATIENCE) for method in methods * 30]
    assert serves(server.stub())
    assert {call.code() for call in calls} == {StatusCode.RESOURCE_EXHAUSTED}
    assert mebibytes(server, "VmHWM") < before + 100
    eventually(lambda: mebibytes(server, "VmRSS") < before + 40)


def test_work_past_the_allowance_waits_for_the_oldest_call(start_server, tmp_path):
    server = start_server(
        "--max-working-steps=100000", "--max-threads=7", "--threads=1", module=RIGGED
    )
    stub = server.stub()
    (oldest,) = occupy(server, f"spend 5000000 {tmp_path}/go")
    (within,) = occupy(server, f"spend 60000 {tmp_path}/go")
    beyond = [stub.Validate.future(ask(f"spend 60000 {tmp_path}/go")) for _ in range(3)]

    # Two may wait, since the other threads are kept for small calls.
    (refused,) = eventually(lambda: [call for call in beyond if call.done()])
    assert refused.code() == StatusCode.RESOURCE_EXHAUSTED
    assert re.search(r"make 120\d{3} steps of work .* the limit is 100000", refused.details())
    assert serves(stub)
    leaving, staying = (call for call in beyond if call is not refused)
    assert leaving.cancel()
    eventually(lambda: handled(server, "Canceled") == 1)
    assert server.log.count("work began") == 2

    (tmp_path / "go").touch()
    assert {call.code() for call in (oldest, within, staying)} == {StatusCode.OK}


@linux_only
def test_short_of_memory_only_the_oldest_slow_transfer_goes_on(start_server):
    server = start_server("--max-memory-bytes=1MiB", "--upload-timeout=1h")
    channel = server.channel(None, ("grpc.http2.bdp_probe", 0))
    oldest = stalled(channel)
    eventually(lambda: server.metric("grpc_server_started_total"))

    for method in (f"/{SERVICE}/Validate", "/grpc.health.v1.Health/Watch"):
        refused = stalled(channel, method).exception(PATIENCE)
        assert refused.code() == StatusCode.RESOURCE_EXHAUSTED
        assert re.search(r"holds \d+ bytes of memory, and the limit is 1048576", refused.details())
    eventually(lambda: handled(server, "ResourceExhausted") == 1)
    assert not oldest.done()


@linux_only
def test_short_of_memory_a_response_that_nobody_reads_is_dropped(start_server):
    server = start_server("--max-memory-bytes=1MiB")
    many_findings = ask(claim() | {f"unknown{number}": 1 for number in range(1000)})
    request = api.ValidateBatchRequest(items=[{"object": many_findings.object}] * 3)
    method = server.channel(None, ("grpc.http2.bdp_probe", 0)).unary_stream(
        f"/{SERVICE}/ValidateBatch", response_deserializer=api.ValidateBatchResponse.FromString
    )
    oldest = method(request.SerializeToString())
    oldest.initial_metadata()
    younger = method(request.SerializeToString())
    younger.initial_metadata()
    eventually(lambda: "slow transfers are refused" in server.log)
    assert len(next(oldest).results) == 3
    with pytest.raises(RpcError):
        next(younger)
