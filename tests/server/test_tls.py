"""TLS, mutual TLS, and certificates that change under a running server."""

import grpc
import pytest
from grpc import StatusCode

from kubeverdict.server.errors import UsageError
from kubeverdict.server.tls import Certificates
from tests.server.calls import ask, claim, failure, serves
from tests.server.certificates import Authority
from tests.server.running import eventually


def credentials(authority, identity=None):
    pair = (identity.key.read_bytes(), identity.cert.read_bytes()) if identity else ()
    return grpc.ssl_channel_credentials(authority.cert.read_bytes(), *pair)


def is_refused(stub):
    return failure(stub.Validate, ask(claim())).code() == StatusCode.UNAVAILABLE


def test_a_renewed_certificate_is_used_and_a_broken_one_is_not(start_server, tmp_path):
    old, new = Authority(tmp_path, "old"), Authority(tmp_path, "new")
    server = start_server(*old.issue().flags)
    connected = server.stub(credentials(old))
    assert serves(connected)
    assert is_refused(server.stub())
    assert is_refused(server.stub(credentials(new)))

    new.issue("half").cert.replace(tmp_path / "server.crt")
    assert serves(server.stub(credentials(old)))
    eventually(lambda: "kept the old certificates" in server.log)

    new.issue()
    assert serves(server.stub(credentials(new)))
    assert is_refused(server.stub(credentials(old)))
    assert serves(connected)


def test_mutual_tls_refuses_strangers_and_follows_its_ca(start_server, tmp_path):
    ours, theirs = Authority(tmp_path, "ours"), Authority(tmp_path, "theirs")
    trusted = tmp_path / "clients.crt"
    trusted.write_bytes(ours.cert.read_bytes())
    server = start_server(*ours.issue().flags, "--tls-client-ca", trusted)
    friend = credentials(ours, ours.issue("friend"))
    stranger = credentials(ours, theirs.issue("stranger"))
    assert serves(server.stub(friend))
    assert is_refused(server.stub(stranger))
    assert is_refused(server.stub(credentials(ours)))

    trusted.write_bytes(b"")
    assert is_refused(server.stub(stranger))
    assert is_refused(server.stub(credentials(ours)))

    trusted.write_bytes(theirs.cert.read_bytes())
    assert serves(server.stub(stranger))
    assert is_refused(server.stub(friend))
    assert is_refused(server.stub(credentials(ours)))


@pytest.mark.parametrize(
    ("names", "complaint"),
    [
        (("absent.crt", "server.key", "ca.crt"), "cannot read .*absent.crt: No such file"),
        (("server.key", "server.key", "ca.crt"), "server.key holds no PEM certificate"),
        (("server.crt", "other.key", "ca.crt"), "other.key is not the PEM key of .*server.crt"),
        (("server.crt", "server.key", "other.key"), "other.key holds no PEM certificate"),
    ],
)
def test_unusable_files_are_named(tmp_path, names, complaint):
    authority = Authority(tmp_path)
    authority.issue()
    authority.issue("other")
    with pytest.raises(UsageError, match=complaint):
        Certificates(*(tmp_path / name for name in names))
