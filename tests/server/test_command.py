"""Flags, variables, and what happens when the server cannot start."""

import argparse
import re
import socket
import subprocess
import sys
from dataclasses import astuple

import pytest

from kubeverdict.cli.limits import limits_of
from kubeverdict.engine import Limits
from kubeverdict.server import command
from kubeverdict.server.errors import UsageError
from kubeverdict.server.help import Parser
from kubeverdict.server.server import Server
from kubeverdict.server.settings import FLAGS, Settings, flag_name
from tests.server.calls import serves
from tests.server.running import PATIENCE, ROOT, environment

FREE_PORTS = ("--listen=127.0.0.1:0", "--metrics-listen=off")


def settings(*flags, **variables):
    parser = Parser(summary=command.SUMMARY)
    command.add_arguments(parser)
    return Settings.read(parser.parse_args(flags), variables)


def failed_start(*flags):
    done = subprocess.run(
        [sys.executable, "-m", "kubeverdict.server", *flags],
        env=environment(),
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    return done.returncode, done.stderr


def test_defaults_are_loopback_and_the_limits_of_the_engine():
    found = settings()
    assert (str(found.listen), str(found.metrics_listen)) == ("127.0.0.1:50051", "127.0.0.1:9464")
    assert astuple(Limits()) == (
        found.max_object_bytes,
        found.max_object_items,
        found.max_object_steps,
        found.max_request_steps,
        found.max_depth,
        found.max_batch_items,
        found.max_nodes,
        found.max_findings,
        found.max_snapshot_objects,
        found.max_replicas,
        found.max_search_steps,
    )


def test_a_flag_wins_over_its_variable_and_that_over_the_default():
    assert settings("--max-nodes=5", KUBEVERDICT_MAX_NODES="junk").max_nodes == 5
    assert settings(KUBEVERDICT_MAX_NODES="7").max_nodes == 7
    assert settings(KUBEVERDICT_MAX_NODES="").max_nodes == 10_000


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("listen", "[::1]:0", ("::1", 0)),
        ("listen", ":80", ("0.0.0.0", 80)),
        ("listen", "localhost:65535", ("localhost", 65535)),
        ("metrics_listen", "off", None),
        ("max_message_bytes", "1000", 1000),
        ("max_message_bytes", "1.5Mi", 1_572_864),
        ("drain_timeout", "250ms", 0.25),
        ("drain_timeout", "2m", 120),
        ("drain_timeout", "0", 0),
        ("log_level", "ERROR", "error"),
    ],
)
def test_values(name, text, expected):
    assert getattr(settings(flag_name(name), text), name) == expected


@pytest.mark.parametrize(
    ("flag", "complaint"),
    [
        ("--listen=50051", "--listen must be HOST:PORT"),
        ("--listen=::1:80", "--listen must be HOST:PORT"),
        ("--listen=localhost:65536", "--listen must be HOST:PORT"),
        ("--threads=0", "--threads must be a whole number from 1"),
        ("--max-message-bytes=2GiB", "must be a size"),
        ("--max-message-bytes=1MB", "must be a size"),
        ("--drain-timeout=-1", "must be a time"),
        ("--drain-timeout=nan", "must be a time"),
        ("--upload-timeout=0", "longer than 0"),
        ("--log-format=xml", "must be text or json, not 'xml'"),
        ("--tls-cert=a", "must be given together"),
        ("--tls-client-ca=a", "needs --tls-cert"),
    ],
)
def test_wrong_flags(flag, complaint):
    with pytest.raises(UsageError, match=re.escape(complaint)):
        settings(flag)


def test_a_wrong_variable_is_named(monkeypatch, capsys):
    monkeypatch.setenv("KUBEVERDICT_THREADS", "many")
    assert command.main([]) == 2
    assert capsys.readouterr().err.startswith("kubeverdict serve: KUBEVERDICT_THREADS must be")


@pytest.mark.parametrize(
    ("flags", "blamed"),
    [
        ([], 'KUBEVERDICT_KUBERNETES_VERSION: "1.31"'),
        (["--kubernetes-version=1.30"], '--kubernetes-version: "1.30"'),
    ],
)
def test_a_wrong_version_is_blamed_on_what_set_it(monkeypatch, flags, blamed):
    monkeypatch.setenv("KUBEVERDICT_KUBERNETES_VERSION", "1.31")
    with pytest.raises(UsageError, match=f"^{blamed} is not judged"):
        Server(settings(*flags, *FREE_PORTS, KUBEVERDICT_KUBERNETES_VERSION="1.31"))


def test_depth_is_bounded():
    with pytest.raises(UsageError, match=r"^--max-depth must be at most \d+, not 100000$"):
        Server(settings("--max-depth=100000", *FREE_PORTS))


@pytest.mark.parametrize("flag", ["--listen", "--metrics-listen"])
def test_a_taken_port(server, flag):
    address = f"localhost:{server.port}"
    assert failed_start(flag, address) == (
        1,
        f"kubeverdict serve: cannot listen on {address} ({flag}): address already in use\n",
    )


def test_ipv6(start_server):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    server = start_server("--listen=[::1]:0", "--metrics-listen=[::1]:0")
    assert server.address.startswith("[::1]:")
    assert serves(server.stub())
    assert server.get("/healthz") == (200, "ok\n")


def test_the_command_is_cheap_to_import():
    heavy = "{'grpc', 'prometheus_client', 'kubeverdict.engine'}"
    code = f"import sys, kubeverdict.server.command; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_raising_a_limit_raises_those_that_follow_it():
    found = settings("--max-message-bytes=32MiB", KUBEVERDICT_MAX_REQUEST_STEPS="30000000")
    assert (found.max_parsed_bytes, found.max_nodes) == (384 * 2**20, 20_000)
    assert (found.max_object_steps, found.max_search_steps) == (1_500_000, 7_500_000)
    assert (found.max_working_bytes, found.max_object_bytes) == (64 * 2**20, 3 * 2**20)
    assert settings("--max-memory-bytes=1GiB").max_working_steps == 800_000


def test_the_limits_of_the_command_follow_alike():
    limits = limits_of(argparse.Namespace(server=None, max_request_steps=40_000_000))
    assert (limits.request_steps, limits.search_steps) == (40_000_000, 10_000_000)


def test_lowering_a_limit_leaves_those_that_follow_it():
    assert settings("--max-request-steps=1000").max_object_steps == 1_000_000


def test_a_limit_that_is_set_follows_no_other():
    assert settings("--max-message-bytes=32MiB", "--max-nodes=10000").max_nodes == 10_000


def test_every_flag_is_documented_with_its_default_and_what_it_follows():
    page = (ROOT / "docs/server.md").read_text()
    for name, flag in FLAGS.items():
        cells = [flag_name(name), flag.default, flag.follows and flag_name(flag.follows)]
        assert "".join(f"| `{cell}` " for cell in cells if cell) + "|" in page
