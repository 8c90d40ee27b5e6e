"""How a client proves who it talks to, and who it is."""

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
    return grpc.ssl_channel_credentials(
        root_certificates=_read(tls.ca, "CERTIFICATE"),
        private_key=_read(tls.key, "PRIVATE KEY"),
        certificate_chain=_read(tls.cert, "CERTIFICATE"),
    )


def _read(source: _Pem | None, label: str) -> bytes | None:
    if source is None:
        return None
    if isinstance(source, str) and "-----BEGIN" in source:
        # Taken for a path, a key would be quoted by the error.
        raise ValueError("text is taken for a path; give PEM itself as bytes")
    pem = source if isinstance(source, bytes) else Path(source).read_bytes()
    # gRPC would say nothing now, and fail each call for want of a "security connector".
    if f"{label}-----".encode() not in pem:
        origin = "the value given" if isinstance(source, bytes) else source
        raise ValueError(f"{origin} holds no PEM {label.lower()}")
    return pem
