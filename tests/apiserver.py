"""A real kube-apiserver on loopback, asked for its verdict on an object.

`kube-apiserver` 1.34, `etcd` and `openssl` have to be on PATH. conda-forge has the first two, as
the packages `kubernetes-server` and `etcd`.
"""

import copy
import http.client
import json
import secrets
import shutil
import socket
import ssl
import subprocess
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

Json = dict[str, Any]

BETA_GATES = ("DRAAdminAccess", "DRAPrioritizedList", "DRAResourceClaimDeviceStatus")
GATES = (
    *BETA_GATES,
    "DRAConsumableCapacity",
    "DRADeviceBindingConditions",
    "DRADeviceTaints",
    "DRAExtendedResource",
    "DRAPartitionableDevices",
)
PROFILES = {"1.34": BETA_GATES, "1.34-gates": GATES}
"""The open gates of each profile that the recorded cases name."""
NAMESPACES = ("default", "ml")
"""These exist, and allow `adminAccess`."""
CLUSTER_SCOPED = {"CustomResourceDefinition", "DeviceClass", "Namespace", "Node", "ResourceSlice"}
# Admission depends on what a cluster holds; a verdict here depends on the object alone.
_NO_ADMISSION = (
    "NamespaceLifecycle,ServiceAccount,Priority,DefaultTolerationSeconds,LimitRanger,"
    "ResourceQuota,PodSecurity,RuntimeClass,TaintNodesByCondition"
)
_FRUGAL = ("--enable-priority-and-fairness=false", "--watch-cache=false")
_SECONDS_TO_START = 120


def collection(obj: Json) -> str:
    version, kind = obj["apiVersion"], obj["kind"]
    root = f"/apis/{version}" if "/" in version else f"/api/{version}"
    plural = kind.lower() + ("es" if kind.endswith("s") else "s")
    if kind in CLUSTER_SCOPED:
        return f"{root}/{plural}"
    namespace = (obj.get("metadata") or {}).get("namespace") or "default"
    return f"{root}/namespaces/{quote(namespace, safe='')}/{plural}"


def address(obj: Json) -> str:
    return f"{collection(obj)}/{quote(obj['metadata']['name'], safe='')}"


def verdict(code: int, body: Json) -> Json:
    """`causes` is (field, reason) pairs; it is empty where decoding failed before validation."""
    if code < 300:
        return {"code": code, "valid": True, "causes": []}
    causes = (body.get("details") or {}).get("causes") or []
    return {
        "code": code,
        "valid": False,
        "causes": sorted({(cause.get("field", ""), cause.get("reason", "")) for cause in causes}),
        "message": body.get("message", ""),
    }


class ApiServer:
    def __init__(self, port: int, token: str, pids: tuple[int, int], etcd: str) -> None:
        self.port, self.token, self.etcd = port, token, etcd
        self.pids = pids
        """Of kube-apiserver, and of etcd."""
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE  # It signs its own certificate.
        self._http = http.client.HTTPSConnection("127.0.0.1", port, context=tls, timeout=60)

    def call(self, method: str, path: str, body: Json | None = None) -> tuple[int, Json]:
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        # Compact, as kubectl sends it: the size limit on opaque parameters counts white space.
        text = json.dumps(body, separators=(",", ":"), ensure_ascii=False)
        try:
            self._http.request(method, path, None if body is None else text.encode(), headers)
            reply = self._http.getresponse()
            raw = reply.read()
        except (OSError, http.client.HTTPException):
            self.close()
            raise
        return reply.status, json.loads(raw) if raw.startswith(b"{") else {}

    def close(self) -> None:
        self._http.close()

    def create(self, obj: Json) -> Json:
        return self.dry_run("POST", collection(obj), obj)

    def update(self, obj: Json, old: Json, subresource: str = "") -> Json:
        """Stores `old`, tries the update, and removes `old` again."""
        try:
            self.store(old)
            return self.dry_run("PUT", f"{address(old)}/{subresource}".rstrip("/"), obj)
        finally:
            self.remove(old)

    def dry_run(self, method: str, path: str, obj: Json) -> Json:
        return verdict(*self.call(method, f"{path}?dryRun=All&fieldValidation=Strict", obj))

    def store(self, obj: Json) -> Json:
        """With its status and deletion mark. Gives what is stored, or raises ValueError."""
        fresh = copy.deepcopy(obj)
        deleting = fresh["metadata"].pop("deletionTimestamp", None)
        fresh["metadata"].pop("deletionGracePeriodSeconds", None)
        steps: list[tuple[str, str, Json | None]] = [("POST", collection(obj), fresh)]
        if obj.get("status"):
            steps.append(("PUT", f"{address(obj)}/status", fresh))
        if deleting:  # Without a finalizer, the object is gone at once.
            steps += [("DELETE", address(obj), None), ("GET", address(obj), None)]
        for step in steps:
            code, stored = self.call(*step)
            if code >= 300:
                raise ValueError(f"the object cannot be stored: {stored.get('message')}")
        return stored

    def remove(self, obj: Json) -> None:
        code, stored = self.call("GET", address(obj))
        if code == 200 and stored["metadata"].pop("finalizers", None):
            self.call("PUT", address(obj), stored)
        self.call("DELETE", f"{address(obj)}?gracePeriodSeconds=0&propagationPolicy=Background")

    def allow_admin_access(self, namespace: str) -> None:
        """Creates or relabels the namespace, so that `adminAccess` is judged on the object."""
        metadata = {"name": namespace, "labels": {"resource.kubernetes.io/admin-access": "true"}}
        body = {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}
        if self.call("POST", collection(body), body)[0] == 409:
            self.call("PUT", address(body), body)


@contextmanager
def start(
    profile: str | Collection[str] = "1.34",
    *,
    beside: ApiServer | None = None,
    frugal: bool = False,
    plugins_off: str = _NO_ADMISSION,
) -> Iterator[ApiServer]:
    """`profile` is one of PROFILES, or the open gates. `beside` is a server whose etcd to share.

    `frugal` saves time in ways that change no verdict, and is not how a cluster runs.
    `plugins_off` names the admission plugins to disable, with commas between them.
    """
    gates = PROFILES[profile] if isinstance(profile, str) else profile
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        token, port = secrets.token_hex(16), free_port()
        if beside:
            etcd, etcd_pid = beside.etcd, beside.pids[1]
        else:
            etcd = f"http://127.0.0.1:{free_port()}"
            etcd_pid = stack.enter_context(_running(_etcd(folder, etcd), folder / "etcd.log")).pid
        command = _kube_apiserver(folder, etcd, port, token, gates)
        command.append(f"--disable-admission-plugins={plugins_off}")
        if frugal:
            command = ["env", "GOGC=600", "GOMAXPROCS=1", *command, *_FRUGAL]
        process = stack.enter_context(_running(command, folder / "kube.log"))
        server = stack.enter_context(closing(ApiServer(port, token, (process.pid, etcd_pid), etcd)))
        _wait_until_ready(server, process, folder / "kube.log")
        if (found := server.call("GET", "/version")[1]["gitVersion"]).split(".")[1] != "34":
            raise RuntimeError(f"kube-apiserver on PATH is {found}, and has to be 1.34")
        for namespace in NAMESPACES:
            server.allow_admin_access(namespace)
        yield server


def _etcd(folder: Path, url: str) -> list[str]:
    peer = f"http://127.0.0.1:{free_port()}"
    return [
        _program("etcd"),
        f"--data-dir={folder}/etcd",
        f"--listen-client-urls={url}",
        f"--advertise-client-urls={url}",
        f"--listen-peer-urls={peer}",
        "--unsafe-no-fsync",
    ]


def _kube_apiserver(
    folder: Path, etcd: str, port: int, token: str, gates: Collection[str]
) -> list[str]:
    tokens, key = folder / "tokens.csv", folder / "accounts.key"
    tokens.write_text(f"{token},tester,1,system:masters\n")
    subprocess.run([_program("openssl"), "genrsa", "-out", key], check=True, capture_output=True)
    return [
        _program("kube-apiserver"),
        f"--etcd-servers={etcd}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        f"--secure-port={port}",
        "--endpoint-reconciler-type=none",
        f"--cert-dir={folder}",
        "--profiling=false",
        f"--token-auth-file={tokens}",
        "--authorization-mode=RBAC",
        "--service-account-issuer=tests",
        f"--service-account-key-file={key}",
        f"--service-account-signing-key-file={key}",
        "--allow-privileged=true",
        "--service-cluster-ip-range=10.96.0.0/24",
        "--runtime-config=resource.k8s.io/v1beta1=true,resource.k8s.io/v1beta2=true",
        "--feature-gates=" + ",".join(f"{gate}={gate in gates}" for gate in GATES),
    ]


def _wait_until_ready(server: ApiServer, process: subprocess.Popen[bytes], log: Path) -> None:
    deadline = time.monotonic() + _SECONDS_TO_START
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError, http.client.HTTPException):
            if server.call("GET", "/readyz")[0] == 200:
                return
        time.sleep(0.1)
    raise RuntimeError("kube-apiserver did not start:\n" + log.read_text()[-2000:])


def _program(name: str) -> str:
    if path := shutil.which(name):
        return path
    raise RuntimeError(
        f"{name} is not on PATH. conda-forge has it: install kubernetes-server=1.34, etcd and "
        "openssl with micromamba or conda"
    )


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def _running(command: list[str], log: Path) -> Iterator[subprocess.Popen[bytes]]:
    with log.open("wb") as sink, subprocess.Popen(command, stdout=sink, stderr=sink) as process:
        try:
            yield process
        finally:
            process.kill()
