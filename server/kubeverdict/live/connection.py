"""Requests to one API server. Each is a GET."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http import HTTPStatus
from threading import Lock
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

import orjson
import urllib3
from kubernetes.client import ApiClient, ApiException, Configuration

from kubeverdict.findings.wording import shorten
from kubeverdict.live import kubeconfig
from kubeverdict.live.errors import (
    ConfigError,
    Expired,
    Forbidden,
    LiveError,
    NotFound,
    Unreachable,
)

Json = dict[str, Any]

_PAGE_ITEMS = 500
_BRIEF_SECONDS = 10
"""To connect, and for an answer that takes no work."""
_READ_SECONDS = 65  # kube-apiserver itself gives up after 60.
_MOST_CONNECTIONS = 100
_LONGEST_MESSAGE = 500
_PASSWORD = re.compile("//[^/]*@")
_HEADERS = {"Accept": "application/json", "Accept-Encoding": "gzip", "User-Agent": "kubeverdict"}
_ERRORS: dict[int, type[LiveError]] = {
    HTTPStatus.FORBIDDEN: Forbidden,
    HTTPStatus.NOT_FOUND: NotFound,
    HTTPStatus.GONE: Expired,
}
# Only where the server is busy, and says when to come back.
_RETRIES = urllib3.Retry(
    total=5, connect=False, read=False, other=0, redirect=False, raise_on_status=False
)


class Resource(NamedTuple):
    """A kind, in a version that the cluster serves."""

    api_version: str
    kind: str
    plural: str
    is_namespaced: bool

    def path(self, namespace: str = "", name: str = "") -> str:
        steps = ["namespaces", namespace] if namespace and self.is_namespaced else []
        steps += filter(None, (self.plural, name))
        return "/".join([_root(self.api_version), *(quote(step, safe="") for step in steps)])


class Connection:
    """Safe to share between threads. Each method raises LiveError."""

    def __init__(self, file: str | None = None, context: str | None = None) -> None:
        """Reads the kubeconfig, and sends nothing yet."""
        self._file, self._lock = file, Lock()
        self._login = login = kubeconfig.load(file, context)
        self._client, self.namespace = _client_for(login.settings), login.namespace
        self.host = _PASSWORD.sub("//", login.settings.host)

    def version(self) -> str:
        """Such as v1.34.3."""
        return str(self._get("/version", {}, _BRIEF_SECONDS).get("gitVersion", ""))

    def resources(self, api_version: str) -> dict[str, Resource]:
        """By kind. Empty where the apiVersion is not served."""
        try:
            listed = self._get(_root(api_version), {}, _BRIEF_SECONDS).get("resources") or ()
        except NotFound:
            return {}
        except Forbidden as error:  # Every user may ask this, so no kind is to blame.
            raise LiveError(f"{self.host} does not know who is asking: {error}") from None
        return {
            each["kind"]: Resource(api_version, each["kind"], each["name"], each["namespaced"])
            for each in listed
            if "/" not in each["name"]
        }

    def get(self, path: str, **query: object) -> Json:
        return self._get(path, query, _READ_SECONDS)

    def pages(self, resource: Resource, namespace: str = "") -> Iterator[Json]:
        """Of one consistent list."""
        query: Json = {"limit": _PAGE_ITEMS}
        while True:
            page = self.get(resource.path(namespace), **query)
            query["continue"] = page["metadata"].get("continue")
            yield page
            if not query["continue"]:
                return

    def resource_version(self, resource: Resource) -> int:
        """The latest. An API server that has lost touch with its etcd cannot tell it."""
        page = self._get(resource.path("default"), {"limit": 1}, _BRIEF_SECONDS)
        return int(page["metadata"]["resourceVersion"])

    def watch(self, resource: Resource, since: str, seconds: int) -> Iterator[tuple[str, Json]]:
        """Each change after a resourceVersion, until the API server ends it after `seconds`."""
        query = {
            "watch": "true",
            "resourceVersion": since,
            "allowWatchBookmarks": "true",
            "timeoutSeconds": seconds,
        }
        with self._open(resource.path(), query, patience=2 * seconds) as response:
            for event in map(self._parse, response):
                obj = event["object"]
                if event["type"] == "ERROR":
                    raise self._error(obj.get("code", 0), obj.get("message", ""))
                yield event["type"], obj

    def _log_in_again(self) -> None:
        """To the same cluster, whichever context has become the current one."""
        login = kubeconfig.load(self._file, self._login.context)
        if login.settings.host != self._login.settings.host:
            raise ConfigError(f"the kubeconfig no longer names {self.host}")
        self._login, self._client = login, _client_for(login.settings)

    def _get(self, path: str, query: Json, patience: float) -> Json:
        with self._open(path, query, patience) as response:
            return self._parse(response.read())

    @contextmanager
    def _open(self, path: str, query: Json, patience: float) -> Iterator[urllib3.HTTPResponse]:
        target = f"{path}?{urlencode(query)}".removesuffix("?")
        try:
            with closing(self._send_logged_in(target, patience)) as response:
                if response.status != HTTPStatus.OK:
                    raise self._refusal(response)
                yield response
        except (urllib3.exceptions.HTTPError, ApiException, OSError) as error:
            self._client.rest_client.close()  # The idle connections may be dead too.
            # urllib3's own text has the address of its object in memory.
            cause = error.__cause__ or getattr(error, "reason", None) or error
            raise Unreachable(f"cannot reach {self.host}: {cause}") from None

    def _send_logged_in(self, target: str, patience: float) -> urllib3.HTTPResponse:
        """A token or a certificate may have been replaced before it was due."""
        client = self._client
        if (response := self._send(target, patience)).status != HTTPStatus.UNAUTHORIZED:
            return response
        response.close()
        with self._lock:
            if self._client is client:
                self._log_in_again()
        return self._send(target, patience)

    def _send(self, target: str, patience: float) -> urllib3.HTTPResponse:
        with self._lock:
            client, headers = self._client, urllib3.HTTPHeaderDict(self._login.impersonation)
            if authorization := kubeconfig.authorization(client.configuration):
                headers["Authorization"] = authorization
        headers.update(_HEADERS)
        url, timeout = self.host + target, (_BRIEF_SECONDS, patience)
        response: urllib3.HTTPResponse
        response = client.call_api("GET", url, headers, _request_timeout=timeout).response
        return response

    def _refusal(self, response: urllib3.HTTPResponse) -> LiveError:
        try:
            message = str(self._parse(response.read())["message"])
        except (LiveError, KeyError):
            message = response.reason or ""
        return self._error(response.status, message)

    def _error(self, code: int, message: str) -> LiveError:
        message = shorten(message, _LONGEST_MESSAGE)
        if error := _ERRORS.get(code):
            return error(message)
        return LiveError(f"{self.host} answered {code}: {message}")

    def _parse(self, text: bytes) -> Json:
        try:
            if isinstance(value := orjson.loads(text), dict):
                return value
        except orjson.JSONDecodeError:
            pass
        raise LiveError(f"{self.host} does not answer as an API server does")


def _client_for(settings: Configuration) -> ApiClient:
    settings.retries, settings.connection_pool_maxsize = _RETRIES, _MOST_CONNECTIONS
    if not settings.verify_ssl:  # The kubeconfig asks for that, and kubectl is silent too.
        warnings.simplefilter("ignore", urllib3.exceptions.InsecureRequestWarning)
    try:
        return ApiClient(settings)
    except (ImportError, ValueError):  # Their texts may quote a password.
        raise ConfigError("the server or its proxy has a URL that cannot be used") from None


def _root(api_version: str) -> str:
    return f"/{'apis' if '/' in api_version else 'api'}/{quote(api_version)}"
