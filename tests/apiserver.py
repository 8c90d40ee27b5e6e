"""A real kube-apiserver on loopback, asked for its verdict on an object.

`kube-apiserver` 1.34, `etcd` and `openssl` have to be on PATH. conda-forge has the first two, as
the packages `kubernetes-server` and `etcd`. Older versions are where `make tools` puts them.
"""

import base64
import copy
import http.client
import json
import re
import secrets
import select
import shutil
import socket
import ssl
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from kubeverdict.releases.apis import APIS

Json = dict[str, Any]

VERSIONS = ("1.32", "1.33", "1.34")
NEWEST = VERSIONS[-1]
RESOURCE_APIS = {"v1beta1": "1.32", "v1beta2": "1.33", "v1": "1.34"}
"""From when each version of resource.k8s.io is served."""
BETA_GATES = ("DRAAdminAccess", "DRAPrioritizedList", "DRAResourceClaimDeviceStatus")
GATES = (
    *BETA_GATES,
    "DRAConsumableCapacity",
    "DRADeviceBindingConditions",
    "DRADeviceTaints",
    "DRAExtendedResource",
    "DRAPartitionableDevices",
)
PROFILES = {"1.34": {}, "1.34-gates": dict.fromkeys(GATES, True)}
"""The gates that are set in each profile that the recorded cases name."""
NAMESPACES = ("default", "ml")
"""These exist, and allow `adminAccess`."""
CLUSTER_SCOPED = {api.kind for api in APIS.values() if not api.is_namespaced}
# Admission depends on what a cluster holds; a verdict here depends on the object alone.
_NO_ADMISSION = (
    "NamespaceLifecycle,ServiceAccount,Priority,DefaultTolerationSeconds,LimitRanger,"
    "ResourceQuota,PodSecurity,RuntimeClass,TaintNodesByCondition,DefaultStorageClass,"
    "StorageObjectInUseProtection,PersistentVolumeClaimResize,DefaultIngressClass,"
    "MutatingAdmissionWebhook,ValidatingAdmissionWebhook"
)
_ETCD_FOLDERS = {
    "apiservices": "apiregistration.k8s.io/apiservices",
    "endpoints": "services/endpoints",
    "ingresses": "ingress",
    "nodes": "minions",
    "replicationcontrollers": "controllers",
    "services": "services/specs",
}
_FRUGAL = ("--enable-priority-and-fairness=false", "--watch-cache=false")
_TOOLS = Path(__file__).parent.parent / ".tools"
_SECONDS_TO_START = 120
_ETCD_ATTEMPTS = 5


def collection(obj: Json) -> str:
    version, kind = obj["apiVersion"], obj["kind"]
    root = f"/apis/{version}" if "/" in version else f"/api/{version}"
    plural = _plural(kind.lower())
    if kind in CLUSTER_SCOPED:
        return f"{root}/{plural}"
    namespace = (obj.get("metadata") or {}).get("namespace") or "default"
    return f"{root}/namespaces/{quote(namespace, safe='')}/{plural}"


def _plural(name: str) -> str:
    if name.endswith("s"):
        return name if name == "endpoints" else f"{name}es"
    return re.sub("(?<![aeiou])y$", "ie", name) + "s"


def address(obj: Json) -> str:
    return f"{collection(obj)}/{quote(obj['metadata']['name'], safe='')}"


def _etcd_key(obj: Json) -> str:
    *steps, plural = collection(obj).split("/")
    folder = _ETCD_FOLDERS.get(plural, plural)
    group = obj["apiVersion"].rpartition("/")[0]
    if group == "apiextensions.k8s.io" or group.endswith("example.com"):
        folder = f"{group}/{plural}"
    namespace = [] if obj["kind"] in CLUSTER_SCOPED else steps[-1:]
    return "/".join(["/registry", folder, *namespace, obj["metadata"]["name"]])


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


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
    certificate: Path
    stopped: Callable[[], AbstractContextManager[None]]
    """Kills it, and then starts it again on the same port and etcd."""

    def __init__(
        self,
        port: int,
        token: str,
        pids: tuple[int, int],
        etcd: str,
        version: str,
        gates: Mapping[str, bool],
    ) -> None:
        self.port, self.token, self.etcd = port, token, etcd
        self.version, self.gates = version, gates
        self.pids = pids
        """Of kube-apiserver, and of etcd."""
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE  # It signs its own certificate.
        self._http = http.client.HTTPSConnection("127.0.0.1", port, context=tls, timeout=60)

    def call(self, method: str, path: str, body: Json | None = None) -> tuple[int, Json]:
        reply, answer = self._send(method, path, body)
        return reply.status, answer

    def _send(
        self, method: str, path: str, body: Json | None
    ) -> tuple[http.client.HTTPResponse, Json]:
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        if method == "PATCH":  # A server-side apply.
            headers["Content-Type"] = "application/apply-patch+yaml"
        # Compact, as kubectl sends it: the size limit on opaque parameters counts white space.
        text = json.dumps(body, separators=(",", ":"), ensure_ascii=False)
        if self._http.sock and select.select([self._http.sock], [], [], 0)[0]:
            self.close()  # kube-apiserver has ended it, for being idle.
        try:
            self._http.request(method, path, None if body is None else text.encode(), headers)
            reply = self._http.getresponse()
            raw = reply.read()
        except (OSError, http.client.HTTPException):
            self.close()
            raise
        return reply, json.loads(raw) if raw.startswith(b"{") else {}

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

    def dry_run(self, method: str, path: str, obj: Json, *, for_real: bool = False) -> Json:
        """The verdict. A valid one has `warnings` too, and the `object` that would be stored."""
        query = "fieldValidation=Strict" + "&dryRun=All" * (not for_real)
        reply, body = self._send(method, f"{path}?{query}", obj)
        if reply.status >= 300:
            return verdict(reply.status, body)
        headers = reply.headers.get_all("Warning", [])
        warnings = [
            re.sub(r"\\(.)", r"\1", header.removeprefix('299 - "')[:-1]) for header in headers
        ]
        return verdict(reply.status, body) | {"warnings": warnings, "object": body}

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
            if obj["kind"] == "PodDisruptionBudget":  # It takes no unconditional update.
                fresh["metadata"] = stored["metadata"]
        return stored

    def remove(self, obj: Json) -> None:
        code, stored = self.call("GET", address(obj))
        if code == 200 and stored["metadata"].pop("finalizers", None):
            self.call("PUT", address(obj), stored)
        self.call("DELETE", f"{address(obj)}?gracePeriodSeconds=0&propagationPolicy=Background")

    def plant(self, *objects: Json) -> None:
        """Writes them straight into etcd, as if an older release had accepted them. Up to 128."""
        puts = []
        for obj in objects:
            metadata = dict(obj["metadata"])
            metadata.pop("resourceVersion", None)
            value = json.dumps(obj | {"metadata": metadata})
            puts.append({"requestPut": {"key": _base64(_etcd_key(obj)), "value": _base64(value)}})
        self._ask_etcd("txn", {"success": puts})

    def erase(self, obj: Json) -> None:
        """Deletes it straight from etcd, which neither a finalizer nor a fault can hold up."""
        if obj["kind"] == "Service":  # Only a real deletion frees its addresses and ports.
            self.remove(obj)
        self._ask_etcd("deleterange", {"key": _base64(_etcd_key(obj))})

    def _ask_etcd(self, verb: str, body: Json) -> None:
        with closing(http.client.HTTPConnection(urlsplit(self.etcd).netloc, timeout=60)) as etcd:
            for _ in range(_ETCD_ATTEMPTS):
                etcd.request("POST", f"/v3/kv/{verb}", json.dumps(body))
                text = (reply := etcd.getresponse()).read()
                if reply.status != HTTPStatus.SERVICE_UNAVAILABLE:  # It timed out, being busy.
                    break
        if reply.status != HTTPStatus.OK:
            raise RuntimeError(f"etcd refused to {verb}: {text!r}")

    def allow_admin_access(self, namespace: str) -> None:
        """Creates or relabels the namespace, so that `adminAccess` is judged on the object."""
        domain = "resource.k8s.io" if self.version == "1.33" else "resource.kubernetes.io"
        metadata = {"name": namespace, "labels": {f"{domain}/admin-access": "true"}}
        body = {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}
        if self.call("POST", collection(body), body)[0] == 409:
            self.call("PUT", address(body), body)


@contextmanager
def start(
    profile: str | Mapping[str, bool] = "1.34",
    *,
    version: str = NEWEST,
    beside: ApiServer | None = None,
    frugal: bool = False,
    plugins_off: str = _NO_ADMISSION,
    apis: str = "",
    flags: Sequence[str] = (),
) -> Iterator[ApiServer]:
    """`profile` is one of PROFILES, or the gates to set. `beside` is a server whose etcd to share.

    `frugal` saves time in ways that change no verdict, and is not how a cluster runs.
    `plugins_off` names the admission plugins to disable, with commas between them.
    `apis` is a `--runtime-config`, in place of the one that switches on DRA.
    """
    gates = PROFILES[profile] if isinstance(profile, str) else profile
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        token, port = secrets.token_hex(16), free_port()
        if beside:
            etcd, etcd_pid = beside.etcd, beside.pids[1]
        else:
            etcd = f"http://127.0.0.1:{free_port()}"
            etcd_pid = stack.enter_context(running(_etcd(folder, etcd), folder / "etcd.log")).pid
        command = _kube_apiserver(folder, etcd, port, token, version, gates)
        command.append(f"--disable-admission-plugins={plugins_off}")
        command.append(f"--runtime-config={apis or _optional_apis(version, gates)}")
        command += flags
        if frugal:
            command = ["env", "GOGC=600", "GOMAXPROCS=1", *command, *_FRUGAL]
        process = stack.enter_context(running(command, folder / "kube.log"))
        server = ApiServer(port, token, (process.pid, etcd_pid), etcd, version, gates)
        stack.callback(server.close)
        _wait_until_ready(server, process, folder / "kube.log")

        @contextmanager
        def stopped() -> Iterator[None]:
            nonlocal process
            process.kill()
            process.wait()
            server.close()
            yield
            process = stack.enter_context(running(command, folder / "kube.log"))
            server.pids = process.pid, etcd_pid
            _wait_until_ready(server, process, folder / "kube.log")

        server.stopped, server.certificate = stopped, folder / "apiserver.crt"
        found = server.call("GET", "/version")[1]["gitVersion"]
        if not found.startswith(f"v{version}."):
            raise RuntimeError(f"kube-apiserver is {found}, and has to be {version}")
        for namespace in NAMESPACES:
            server.allow_admin_access(namespace)
        yield server


@contextmanager
def controllers(api: ApiServer, *names: str) -> Iterator[None]:
    """Runs these controllers of kube-controller-manager, such as "deployment" and "replicaset"."""
    with tempfile.TemporaryDirectory() as folder:
        command = [
            program("kube-controller-manager"),
            f"--kubeconfig={write_kubeconfig(api, Path(folder))}",
            f"--controllers={','.join(names)}",
            *("--secure-port=0", "--leader-elect=false"),
            *("--kube-api-qps=1000", "--kube-api-burst=1000"),
        ]
        with running(command, Path(folder, "controllers.log")):
            yield


def write_kubeconfig(api: ApiServer, folder: Path) -> Path:
    server = {"server": f"https://127.0.0.1:{api.port}", "insecure-skip-tls-verify": True}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "test", "cluster": server}],
        "users": [{"name": "test", "user": {"token": api.token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    (path := folder / "kubeconfig").write_text(json.dumps(config))
    return path


def _etcd(folder: Path, url: str) -> list[str]:
    peer = f"http://127.0.0.1:{free_port()}"
    return [
        program("etcd"),
        f"--data-dir={folder}/etcd",
        f"--listen-client-urls={url}",
        f"--advertise-client-urls={url}",
        f"--listen-peer-urls={peer}",
        "--unsafe-no-fsync",
    ]


def _optional_apis(version: str, gates: Mapping[str, bool]) -> str:
    apis = [api for api, first in RESOURCE_APIS.items() if first <= version]
    if gates.get("DRADeviceTaints"):  # kube-scheduler then waits for the DeviceTaintRules.
        apis.append("v1alpha3")
    served = [f"resource.k8s.io/{api}" for api in apis]
    if gates.get("CoordinatedLeaderElection"):  # kube-apiserver then waits for LeaseCandidates.
        served.append(f"coordination.k8s.io/{'v1alpha2' if version == '1.32' else 'v1beta1'}")
    return ",".join(f"{api}=true" for api in served)


def _kube_apiserver(
    folder: Path, etcd: str, port: int, token: str, version: str, gates: Mapping[str, bool]
) -> list[str]:
    tokens, key = folder / "tokens.csv", folder / "accounts.key"
    tokens.write_text(f"{token},tester,1,system:masters\n")
    subprocess.run([program("openssl"), "genrsa", "-out", key], check=True, capture_output=True)
    gates = {"DynamicResourceAllocation": True, **gates}
    return [
        program("kube-apiserver") if version == NEWEST else _older_server(version),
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
        "--service-cluster-ip-range=10.96.0.0/24,fd00:10:96::/112",
        "--feature-gates=" + ",".join(f"{gate}={on}" for gate, on in gates.items()),
    ]


def _wait_until_ready(server: ApiServer, process: subprocess.Popen[bytes], log: Path) -> None:
    deadline = time.monotonic() + _SECONDS_TO_START
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError, http.client.HTTPException):
            if server.call("GET", "/readyz")[0] == 200:
                return
        time.sleep(0.1)
    raise RuntimeError("kube-apiserver did not start:\n" + log.read_text()[-2000:])


def program(name: str) -> str:
    if path := shutil.which(name):
        return path
    raise RuntimeError(
        f"{name} is not on PATH. conda-forge has it: install kubernetes-server=1.34, etcd and "
        "openssl with micromamba or conda"
    )


def _older_server(version: str) -> str:
    if (path := _TOOLS / version / "bin/kube-apiserver").exists():
        return str(path)
    raise RuntimeError(f"kube-apiserver {version} is not at {path}; `make tools` installs it")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def running(command: list[str], log: Path) -> Iterator[subprocess.Popen[bytes]]:
    with log.open("wb") as sink, subprocess.Popen(command, stdout=sink, stderr=sink) as process:
        try:
            yield process
        finally:
            process.kill()
