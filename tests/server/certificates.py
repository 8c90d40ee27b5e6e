"""Throwaway certificate authorities, and the certificates they issue."""

import ipaddress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

_PEM = serialization.Encoding.PEM
_LOOPBACK = [
    x509.DNSName("localhost"),
    x509.IPAddress(ipaddress.ip_address("127.0.0.1")),
    x509.IPAddress(ipaddress.ip_address("::1")),
]


@dataclass(frozen=True)
class Identity:
    cert: Path
    key: Path

    @property
    def flags(self):
        """What makes a server present this identity."""
        return ["--tls-cert", str(self.cert), "--tls-key", str(self.key)]


class Authority:
    """Writes its own certificate, `cert`, and all that it issues into `folder`."""

    def __init__(self, folder, name="ca"):
        self._folder = Path(folder)
        self._name = name
        self._key = ec.generate_private_key(ec.SECP256R1())
        self.cert = self._folder / f"{name}.crt"
        constraints = x509.BasicConstraints(ca=True, path_length=None)
        self.cert.write_bytes(self._sign(name, self._key, constraints))

    def issue(self, name="server", hosts=None):
        """Fit for a server or a client. It names loopback, unless other `hosts` are given."""
        key = ec.generate_private_key(ec.SECP256R1())
        names = [x509.DNSName(host) for host in hosts] if hosts else _LOOPBACK
        identity = Identity(self._folder / f"{name}.crt", self._folder / f"{name}.key")
        identity.cert.write_bytes(self._sign(name, key, x509.SubjectAlternativeName(names)))
        identity.key.write_bytes(
            key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        )
        return identity

    def _sign(self, subject, key, extension):
        now = datetime.now(UTC)
        return (
            x509.CertificateBuilder()
            .subject_name(x509.Name.from_rfc4514_string(f"CN={subject}"))
            .issuer_name(x509.Name.from_rfc4514_string(f"CN={self._name}"))
            .public_key(key.public_key())
            .serial_number(x509.random_serial_number())
            .not_valid_before(now - timedelta(hours=1))
            .not_valid_after(now + timedelta(days=1))
            .add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
            .sign(self._key, hashes.SHA256())
            .public_bytes(_PEM)
        )
