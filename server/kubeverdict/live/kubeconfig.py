"""Finds the cluster and the credentials as kubectl does: a kubeconfig, or else the Pod's own."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import yaml
from kubernetes import config
from kubernetes.client import Configuration
from kubernetes.config.incluster_config import SERVICE_TOKEN_FILENAME, InClusterConfigLoader

from kubeverdict.live.errors import ConfigError

_POD_ACCOUNT = Path(SERVICE_TOKEN_FILENAME).parent
_LOOPBACK = "localhost,127.0.0.0/8,::1"

logging.getLogger("requests_oauthlib").setLevel(logging.INFO)  # Its debug lines have tokens.


class Login(NamedTuple):
    settings: Configuration
    context: str | None
    """None for the Pod's own account."""
    namespace: str
    """It may be empty."""
    impersonation: list[tuple[str, str]]
    """As headers."""


def load(kubeconfig: str | None, context: str | None) -> Login:
    """Raises ConfigError."""
    named = [kubeconfig] if kubeconfig else os.environ.get("KUBECONFIG", "").split(os.pathsep)
    paths = [Path(each).expanduser() for each in list(filter(None, named)) or ["~/.kube/config"]]
    settings = Configuration(host="")  # Not the library's default, which would get the token.
    settings.no_proxy = f"{settings.no_proxy or ''},{_LOOPBACK}"
    if files := [path for path in paths if os.access(path, os.F_OK)]:
        return _load_files(files, context, settings)
    if kubeconfig or context or not os.environ.get("KUBERNETES_SERVICE_HOST"):
        raise ConfigError(f"there is no kubeconfig at {_joined(paths)}; name one with --kubeconfig")
    try:
        loader = InClusterConfigLoader(_POD_ACCOUNT / "token", _POD_ACCOUNT / "ca.crt")
        loader.load_and_set(settings)  # It reads the token again each minute.
        return Login(settings, None, (_POD_ACCOUNT / "namespace").read_text().strip(), [])
    except (config.ConfigException, OSError) as error:
        raise ConfigError(f"cannot use this Pod's service account: {error}") from None


def authorization(settings: Configuration) -> str:
    """The header, or nothing. This may run an exec plugin. Raises ConfigError."""
    if not settings.host.startswith("https://"):
        return ""  # Nor does kubectl send credentials in the clear.
    try:
        # A tokenFile may end in a newline.
        token: str = (settings.get_api_key_with_prefix("BearerToken") or "").strip()
    except (config.ConfigException, OSError) as error:
        raise ConfigError(f"cannot renew the token: {_without_entry(error)}") from None
    if not (token.isascii() and token.isprintable()):  # The HTTP client's error would quote it.
        raise ConfigError("the token has a line break, or another character that none may have")
    return token


def _load_files(files: list[Path], context: str | None, settings: Configuration) -> Login:
    names = _joined(files)
    try:
        contents = {file: found for file in files if (found := yaml.safe_load(file.read_bytes()))}
        # For kubectl the first file that chooses a context wins, and for the library the last.
        chosen = (content.get("current-context") for content in contents.values())
        if not (context := context or next(filter(None, chosen), None)):
            raise ConfigError(f"{names} has no current context; name one with --context")
        if not (found := _entry(contents, "context", context)):
            raise ConfigError(f"{names} has no context {context!r}")
        user = _entry(contents, "user", found.get("user"))
        # The library shows a plugin's prompts only if stdout is a terminal. Ours may be a snapshot.
        with _logged_errors() as errors, redirect_stdout(sys.stderr):
            config.load_kube_config(_joined(list(contents)), context, settings)
        if errors and user.get("exec"):
            # On a terminal the plugin has spoken, and the library trips over that.
            cause = "see above" if "NoneType" in errors[0] else _without_entry(errors[0])
            plugin = f"the exec plugin {user['exec'].get('command')!r}"
            raise ConfigError(f"{plugin} gave no credentials: {cause}")
        if not settings.host.startswith(("https://", "http://")):
            problem = f"the context {context!r} needs a server that begins with https://"
            raise ConfigError(f"{names} cannot be used: {problem}")
        return Login(settings, context, str(found.get("namespace") or ""), _impersonation(user))
    except (config.ConfigException, OSError) as error:
        raise ConfigError(f"{names} cannot be used: {_without_entry(error)}") from None
    except (yaml.YAMLError, AttributeError, LookupError, TypeError, ValueError):
        raise ConfigError(f"{names} is no kubeconfig") from None  # Their texts may quote a token.


def _entry(contents: dict[Path, Any], sort: str, name: str | None) -> Any:
    entries = (each for content in contents.values() for each in content.get(f"{sort}s") or ())
    return next((each.get(sort) for each in entries if each["name"] == name), None) or {}


def _impersonation(user: dict[str, Any]) -> list[tuple[str, str]]:
    headers = [("User", user.get("as")), ("Uid", user.get("as-uid"))]
    headers += [("Group", group) for group in user.get("as-groups") or ()]
    for name, values in (user.get("as-user-extra") or {}).items():
        headers += [(f"Extra-{quote(name, safe='')}", value) for value in values]
    return [(f"Impersonate-{name}", str(value)) for name, value in headers if value]


@contextmanager
def _logged_errors() -> Iterator[list[str]]:
    """Where an exec plugin fails, the library only logs that, and goes on without credentials."""
    errors: list[str] = []

    def keep(record: logging.LogRecord) -> bool:
        errors.append(record.getMessage())
        return False

    logging.root.addFilter(keep)
    try:
        yield errors
    finally:
        logging.root.removeFilter(keep)


def _without_entry(error: object) -> str:
    """The library names a faulty entry by its file and its whole content, credentials too."""
    return str(error).partition("/{")[0]


def _joined(paths: list[Path]) -> str:
    return os.pathsep.join(map(str, paths))
