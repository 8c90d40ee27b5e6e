"""Two admission webhooks for Ingresses, on loopback: one refuses hosts, one fills in a field."""

import base64
import json
import re
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.apiserver import ApiServer, Json


def _validate(ingress: Json) -> Json:
    hosts = [rule["host"] for rule in ingress["spec"]["rules"]]
    if all(re.fullmatch(r"\w+\.example\.com", host) for host in hosts):
        return {"allowed": True}
    return {"allowed": False, "status": {"message": "a host is one name under example.com"}}


def _mutate(ingress: Json) -> Json:
    if "legacy" not in ingress["metadata"].get("labels", {}):
        return {"allowed": True}
    patch = [{"op": "add", "path": "/spec/rules/0/http/paths/0/pathType", "value": "Prefix"}]
    return {"allowed": True, "patchType": "JSONPatch", "patch": _base64(json.dumps(patch))}


_WEBHOOKS = {"ValidatingWebhookConfiguration": _validate, "MutatingWebhookConfiguration": _mutate}


class _Review(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request, kind = review.pop("request"), self.path[1:].partition("?")[0]
        review["response"] = {"uid": request["uid"]} | _WEBHOOKS[kind](request["object"])
        body = json.dumps(review).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def registered(api: ApiServer) -> Iterator[None]:
    # The test server's own certificate is good for any port of 127.0.0.1.
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(api.certificate, api.certificate.with_suffix(".key"))
    with ThreadingHTTPServer(("127.0.0.1", 0), _Review) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever).start()
        try:
            for kind in _WEBHOOKS:
                url = f"https://127.0.0.1:{server.server_port}/{kind}"
                api.store(_configuration(kind, url, api.certificate.read_text()))
            yield
        finally:
            server.shutdown()


def _configuration(kind: str, url: str, authority: str) -> Json:
    rule = {"apiGroups": ["networking.k8s.io"], "apiVersions": ["v1"], "resources": ["ingresses"]}
    webhook = {
        "name": "ingresses.example.com",
        "clientConfig": {"url": url, "caBundle": _base64(authority)},
        "rules": [rule | {"operations": ["CREATE", "UPDATE"]}],
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }
    return {
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": kind,
        "metadata": {"name": "ingresses"},
        "webhooks": [webhook],
    }


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()
