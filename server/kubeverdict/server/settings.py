"""Every setting of the server, declared once: its flag, its variable, its default and its help."""

import argparse
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Self

from kubeverdict.server import flag_values
from kubeverdict.server.errors import UsageError
from kubeverdict.server.flag_values import Address

_LEAST_CLUSTER_AGE = 5


@dataclass(frozen=True)
class Flag:
    metavar: str
    read: Callable[[str], Any]
    default: str | None
    help: str
    rare: bool = False
    """Few need it, so --help only names it."""
    repeats: bool = False
    """Its setting is then a list. Its variable has the values with `:` between them."""
    follows: str | None = None
    """Raising that setting raises this one's default in proportion."""


# Each takes the default, as a user would write it, and the help.
_address = partial(Flag, "ADDRESS", flag_values.address)
_address_or_off = partial(Flag, "ADDRESS", flag_values.address_or_off)
_count = partial(Flag, "N", flag_values.count)
_size = partial(Flag, "SIZE", flag_values.size)
_time = partial(Flag, "TIME", flag_values.duration)
_switch = partial(Flag, "", flag_values.switch, "false")
_file = partial(Flag, "FILE", Path, None)


def _paths(text: str) -> list[Path]:
    return [Path(each) for each in text.split(os.pathsep)]


def _choice(default: str, choices: str, help: str) -> Flag:
    return Flag(choices, flag_values.one_of(*choices.split("|")), default, help)


def _rare(flag: Flag, follows: str | None = None) -> Flag:
    return replace(flag, rare=True, follows=follows)


_with_message = partial(_rare, follows="max_message_bytes")
_with_steps = partial(_rare, follows="max_request_steps")
_with_memory = partial(_rare, follows="max_memory_bytes")


@dataclass(frozen=True)
class Settings:
    listen: Annotated[Address, _address("127.0.0.1:50051", "where gRPC listens")]
    metrics_listen: Annotated[
        Address | None,
        _address_or_off("127.0.0.1:9464", "where /metrics and /healthz listen, or off"),
    ]
    kubernetes_version: Annotated[
        str | None,
        Flag(
            "VERSION",
            str,
            None,
            "for requests that name none (default: the cluster's, or else 1.34)",
        ),
    ]
    cluster: Annotated[
        list[Path] | None,
        Flag(
            "PATH",
            _paths,
            None,
            "a file or folder of objects, such as CRDs, for every request; may be repeated",
            repeats=True,
        ),
    ]

    watch: Annotated[bool, _switch("keep a live cluster current, for every request")]
    kubeconfig: Annotated[
        str | None, Flag("FILE", str, None, "for --watch (default: as kubectl finds it)")
    ]
    context: Annotated[str | None, Flag("NAME", str, None, "one of that kubeconfig's contexts")]
    max_cluster_age: Annotated[float, _rare(_time("1m", "when a watched cluster counts as stale"))]
    max_cluster_bytes: Annotated[
        int, _rare(Flag("SIZE", flag_values.large_size, "4GiB", "the memory for a watched cluster"))
    ]
    allow_any_caller: Annotated[
        bool, _switch("with --watch, listen beyond loopback even without client certificates")
    ]

    tls_cert: Annotated[Path | None, _file("the server's certificate chain, as PEM; turns TLS on")]
    tls_key: Annotated[Path | None, _file("the private key of that certificate, as PEM")]
    tls_client_ca: Annotated[Path | None, _file("demand a caller's certificate, from these CAs")]

    max_message_bytes: Annotated[int, _size("16MiB", "the largest request")]
    max_batch_items: Annotated[int, _count("1000", "the most items in a batch")]
    max_request_steps: Annotated[int, _rare(_count("20000000", "the most work on one request"))]
    max_memory_bytes: Annotated[int, _size("512MiB", "the memory for calls to share")]
    max_waiting_calls: Annotated[
        int, _rare(_count("100", "the most calls that wait in the server"))
    ]
    upload_timeout: Annotated[float, _rare(_time("10s", "how long a request may take to arrive"))]

    # Those of the engine repeat the defaults of engine.Limits, whose import would slow --help.
    max_parsed_bytes: Annotated[
        int, _with_message(_size("192MiB", "the largest request, once parsed"))
    ]
    max_nodes: Annotated[int, _with_message(_count("10000", "the most nodes to rank"))]
    max_snapshot_objects: Annotated[
        int, _with_message(_count("500000", "the most objects in a snapshot"))
    ]
    max_object_steps: Annotated[int, _with_steps(_count("1000000", "the most work on one object"))]
    max_object_items: Annotated[int, _with_steps(_count("100000", "the most items in an object"))]
    max_search_steps: Annotated[
        int, _with_steps(_count("5000000", "the most work in each search of a fit"))
    ]
    max_working_bytes: Annotated[int, _with_memory(_size("64MiB", "all large requests together"))]
    max_working_steps: Annotated[
        int, _with_memory(_count("400000", "the work of all long calls but the oldest"))
    ]
    max_threads: Annotated[int, _with_memory(_count("40", "the most small calls and uploads"))]
    max_object_bytes: Annotated[int, _rare(_size("3MiB", "the largest object, as compact JSON"))]
    max_depth: Annotated[int, _rare(_count("128", "the deepest nesting in an object"))]
    max_findings: Annotated[int, _rare(_count("1000", "the most findings in a verdict"))]
    max_replicas: Annotated[int, _rare(_count("150000", "the most Pods to place"))]
    max_connection_calls: Annotated[int, _rare(_count("32", "the most calls on a connection"))]
    threads: Annotated[int, _rare(_count("16", "the idle threads that are kept"))]

    max_connection_age: Annotated[
        float, _rare(_time("5m", "when callers must reconnect; 0 for never"))
    ]
    cpu_policy: Annotated[
        str, _rare(_choice("batch", "batch|inherit", "how Linux schedules the threads"))
    ]
    cpu_affinity: Annotated[
        str, _rare(_choice("one-core", "one-core|inherit", "where the threads run"))
    ]

    shutdown_delay: Annotated[float, _rare(_time("5s", "how long to keep serving after SIGTERM"))]
    drain_timeout: Annotated[float, _rare(_time("20s", "how long accepted calls may then take"))]

    log_format: Annotated[str, _choice("text", "text|json", "the form of a log line")]
    log_level: Annotated[str, _choice("info", "debug|info|warning|error", "the least to log")]
    log_refusals: Annotated[
        str, _rare(_choice("off", "on|off", "log each invalid object or request"))
    ]
    max_refusal_lines: Annotated[int, _rare(_count("20", "the most such lines in a second"))]

    def __post_init__(self) -> None:
        if bool(self.tls_cert) != bool(self.tls_key):
            raise UsageError("--tls-cert and --tls-key must be given together")
        if self.tls_client_ca and not self.tls_cert:
            raise UsageError("--tls-client-ca needs --tls-cert and --tls-key")
        if self.watch and self.cluster:
            raise UsageError("--cluster does not go with --watch; send those objects with a call")
        if not self.watch and (self.kubeconfig or self.context):
            raise UsageError("--kubeconfig and --context need --watch")
        if self.max_cluster_age < _LEAST_CLUSTER_AGE:
            raise UsageError(f"--max-cluster-age must be at least {_LEAST_CLUSTER_AGE}s")
        if not self.upload_timeout:
            raise UsageError("--upload-timeout must be longer than 0")

    @classmethod
    def read(cls, arguments: argparse.Namespace, environment: Mapping[str, str]) -> Self:
        """Takes each setting from its flag, else its variable (unless empty), else its default."""
        given: dict[str, Any] = {}
        for name, flag in FLAGS.items():
            source, text = flag_name(name), getattr(arguments, name)
            if flag.repeats and text:
                text = os.pathsep.join(text)
            if text is None:
                source = variable_name(name)
                text = environment.get(source) or None
            try:
                if text is not None:
                    given[name] = flag.read(text)
            except ValueError as error:
                raise UsageError(f"{source} {error}, not {text!r}") from None
        return cls(**{name: _default(name) for name in FLAGS} | with_followers(given))


FLAGS: dict[str, Flag] = {
    name: annotation.__metadata__[0] for name, annotation in Settings.__annotations__.items()
}


def with_followers(given: dict[str, Any]) -> dict[str, Any]:
    """Adds the limits that follow those given, raised in proportion.

    They are never lowered: the limit that they follow bounds them, and they could refuse too much.
    """
    raised = {
        name: max(_default(name), _default(name) * given[leader] // _default(leader))
        for name, flag in FLAGS.items()
        if (leader := flag.follows) and leader in given
    }
    return raised | given


def _default(name: str) -> Any:
    flag = FLAGS[name]
    return flag.default and flag.read(flag.default)


def flag_name(name: str) -> str:
    return "--" + name.replace("_", "-")


def variable_name(name: str) -> str:
    return "KUBEVERDICT_" + name.upper()
