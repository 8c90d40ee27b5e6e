"""TLS credentials that reload their files, so that a renewed certificate needs no restart."""

from __future__ import annotations

import ssl
from pathlib import Path
from typing import NamedTuple, NoReturn

import grpc

from kubeverdict.server import logs
from kubeverdict.server.errors import UsageError


class _PemFiles(NamedTuple):
    cert: bytes
    key: bytes
    client_ca: bytes | None


class Certificates:
    def __init__(self, cert: Path, key: Path, client_ca: Path | None) -> None:
        self._cert = cert
        self._key = key
        self._client_ca = client_ca
        self._unusable = logs.ThrottledWarning("kept the old certificates")
        self._in_use = self._read()
        self._check()

    def credentials(self) -> grpc.ServerCredentials:
        return grpc.dynamic_ssl_server_credentials(
            _configuration(self._in_use),
            self._reload,  # type: ignore[arg-type]
            # Without this, a client CA checks nothing.
            require_client_authentication=self._client_ca is not None,
        )

    def _reload(self) -> grpc.ServerCertificateConfiguration | None:
        """gRPC calls this for each new connection. None means no change."""
        try:
            contents = self._read()
            if contents == self._in_use:
                return None
            self._check()
            if contents != self._read():
                return None  # Still being written: what was checked is not what was read.
        except UsageError as error:
            self._unusable.warn(reason=str(error))
            return None
        self._in_use = contents
        logs.info("loaded new certificates")
        return _configuration(contents)

    def _read(self) -> _PemFiles:
        try:
            client_ca = self._client_ca.read_bytes() if self._client_ca else None
            return _PemFiles(self._cert.read_bytes(), self._key.read_bytes(), client_ca)
        except OSError as error:
            raise UsageError(f"cannot read {error.filename}: {error.strerror}") from None

    def _check(self) -> None:
        """Names the fault in the files. gRPC would report it only as a failure to bind."""
        _require_certificates(self._cert)
        if self._client_ca:
            _require_certificates(self._client_ca)

        def refuse_password() -> NoReturn:
            raise UsageError(f"{self._key} is encrypted; the key must have no passphrase")

        try:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(self._cert, self._key, refuse_password)
        except OSError:
            raise UsageError(f"{self._key} is not the PEM key of {self._cert}") from None


def _require_certificates(path: Path) -> None:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_verify_locations(path)
    except OSError:
        raise UsageError(f"{path} holds no PEM certificate") from None


def _configuration(contents: _PemFiles) -> grpc.ServerCertificateConfiguration:
    return grpc.ssl_server_certificate_configuration(
        [(contents.key, contents.cert)], contents.client_ca
    )
