"""How a client proves who it talks to, and who it is."""

import ssl
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import grpc

_Pem = str | PathLike[str] | bytes


@dataclass(frozen=True, kw_only=True)
class TLS:
    """`ca`, `cert` and `key` are each the path of a PEM file, or the PEM itself as bytes."""

    ca: _Pem | None = None
    """Who may sign the server's certificate. By default, the public authorities."""
    cert: _Pem | None = None
    """The client's own certificate chain, for mutual TLS."""
    key: _Pem | None = field(default=None, repr=False)
    """The private key of `cert`."""
    server_name: str | None = None
    """The name that the server's certificate must hold, if not the host of the address."""

    def __post_init__(self) -> None:
        if (self.cert is None) != (self.key is None):
            raise ValueError("a client certificate and its key must be given together")


def credentials(tls: TLS) -> grpc.ChannelCredentials:
    """Refuses now what would fail each call, with gRPC's word on a "security handshaker"."""
    ca, cert = _read(tls.ca, "CERTIFICATE"), _read(tls.cert, "CERTIFICATE")
    key = _read(tls.key, "PRIVATE KEY")
    if key and (b"ENCRYPTED PRIVATE KEY" in key or b"Proc-Type: 4,ENCRYPTED" in key):
        raise ValueError("the client's key is encrypted; it must have no passphrase")
    # Python can match a key to its certificate only in files.
    if isinstance(tls.cert, str | PathLike) and isinstance(tls.key, str | PathLike):
        _check_pair(Path(tls.cert), Path(tls.key))
    return grpc.ssl_channel_credentials(ca, key, cert)


def _check_pair(cert: Path, key: Path) -> None:
    if cert.is_file() and key.is_file():  # A pipe can be read only once.
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_cert_chain(cert, key)
        except ssl.SSLError:
            raise ValueError(f"{key} is not the PEM key of {cert}") from None


def _read(source: _Pem | None, label: str) -> bytes | None:
    if source is None:
        return None
    if isinstance(source, str) and "-----BEGIN" in source:
        # Taken for a path, a key would be quoted by the error.
        raise ValueError("text is taken for a path; give PEM itself as bytes")
    pem = source if isinstance(source, bytes) else Path(source).read_bytes()
    if f"{label}-----".encode() not in pem:
        origin = "the value given" if isinstance(source, bytes) else source
        raise ValueError(f"{origin} holds no PEM {label.lower()}")
    return pem
