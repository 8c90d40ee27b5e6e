"""Settings of a pod that are accepted, and are overridden, ignored or probably a slip."""

from collections.abc import Hashable, Iterator

from kubeverdict.findings import Violation
from kubeverdict.findings.paths import Path, key, spell
from kubeverdict.findings.reasons import INVALID
from kubeverdict.findings.rule import WarningRule
from kubeverdict.models.core_v1 import (
    Container,
    ContainerPort,
    PodSpec,
    ResourceRequirements,
    VolumeResourceRequirements,
)
from kubeverdict.models.meta_v1 import ObjectMeta
from kubeverdict.validators.common.addresses import warn_ip
from kubeverdict.validators.common.context import Context
from kubeverdict.validators.common.deprecations import IGNORED
from kubeverdict.validators.common.repeats import REPEATED, warn_repeats
from kubeverdict.validators.common.tables import Table, only_with
from kubeverdict.validators.pods.resource_totals import Quantities
from kubeverdict.values.names import is_dns_label
from kubeverdict.values.quantities import is_plain, is_whole

FRACTIONAL_BYTES = WarningRule(
    "resources.bytes.fractional",
    INVALID,
    "{value!r} is not a whole number of bytes{advice}",
    "An amount of memory or storage has a fraction of a byte, as 384m has.",
)
PRIORITY = WarningRule(
    "pod.priority.without_class",
    INVALID,
    "is worked out from a PriorityClass, and a Pod that brings another number is refused; "
    "remove it, and set priorityClassName",
    "A pod that is yet to be created has a priority other than 0, and no priorityClassName.",
)
NAME_AS_HOST = WarningRule(
    "pod.name.hostname",
    INVALID,
    "goes into the host names of Pods, but is no DNS label, so they will be cut or split; "
    "use up to 63 characters, and no '.'",
    "The name of a new Pod or workload is not a DNS label.",
)

_Entries = list[tuple[str, Path]]
_IN_BYTES = ("memory", "ephemeral-storage", "storage")


def warn_name(meta: ObjectMeta) -> Iterator[Violation]:
    if not is_dns_label(meta.name):
        yield NAME_AS_HOST.at("metadata", "name")


def warn_settings(spec: PodSpec, context: Context, *, is_new: bool) -> Iterator[Violation]:
    if is_new and spec.priority and not spec.priority_class_name:
        yield PRIORITY.at("priority")
    if (spec.termination_grace_period_seconds or 0) < 0:
        yield IGNORED.at(
            "terminationGracePeriodSeconds", why="below 0, where 1 is used", advice="write 1"
        )
    yield from _SPEC(spec, context)


def _warn_quantities(quantities: Quantities, _: Context) -> Iterator[Violation]:
    for name in _IN_BYTES:
        text = quantities.get(name)
        if text and not is_plain(text) and not is_whole(text, overflows=True):
            advice = "; write a whole number of a smaller unit, such as 1536Mi for 1.5Gi"
            if is_whole(text, overflows=False):
                advice = " to Kubernetes before 1.38, since it is over 9P; check the unit"
            elif text.endswith("m"):
                advice = f", since m means thousandths; write {text[:-1]}M or {text[:-1]}Mi"
            yield FRACTIONAL_BYTES.at(key(name), value=text, advice=advice)


@only_with("env")
def _warn_env(container: Container, context: Context) -> Iterator[Violation]:
    first_use: dict[str, int] = {}
    for index, variable in enumerate(container.env):
        if (first := first_use.setdefault(variable.name, index)) != index:
            reference = f"$({variable.name})"  # One that builds on the earlier value is meant.
            if reference not in variable.value or reference == variable.value:
                yield REPEATED.at("env", index, first=f"env[{first}]", effect="it hides that value")


@only_with("imagePullSecrets")
def _warn_pull_secrets(spec: PodSpec, context: Context) -> Iterator[Violation]:
    names = [
        (each.name, ("imagePullSecrets", i, "name"))
        for i, each in enumerate(spec.image_pull_secrets)
    ]
    yield from warn_repeats(names, "kubectl apply may lose one")
    for name, path in names:
        if not name:
            yield IGNORED.at(
                *path, why="while it is empty", advice="name a Secret, or remove the entry"
            )


@only_with("hostAliases dnsConfig")
def _warn_addresses(spec: PodSpec, context: Context) -> Iterator[Violation]:
    aliases: _Entries = [
        (alias.ip, ("hostAliases", i, "ip")) for i, alias in enumerate(spec.host_aliases)
    ]
    servers: _Entries = [
        (ip, ("dnsConfig", "nameservers", i)) for i, ip in enumerate(spec.dns_config.nameservers)
    ]
    yield from warn_repeats(aliases, "kubectl apply may lose one")
    for text, path in (*aliases, *servers):
        yield from warn_ip(text, *path)


def _warn_ports(spec: PodSpec, context: Context) -> Iterator[Violation]:
    ports: list[tuple[ContainerPort, Path]] = [
        (port, (field, position, "ports", index))
        for field, containers in (
            ("initContainers", spec.init_containers),
            ("containers", spec.containers),
            ("ephemeralContainers", spec.ephemeral_containers),
        )
        if containers
        for position, container in enumerate(containers)
        for index, port in enumerate(container.ports)
    ]
    if len(ports) < 2 and not (ports and ports[0][0].host_ip):
        return
    yield from warn_repeats(
        ((port.name, path) for port, path in ports if port.name), "only that one is found by name"
    )
    # By number and protocol: the first use, the first without a host port, and those on the host.
    first_use: dict[Hashable, Path] = {}
    for port, path in ports:
        if port.host_ip and not port.host_port:
            yield IGNORED.at(
                *path, "hostIP", why="without a hostPort", advice="add one, or remove it"
            )
        number, on_host = (port.container_port, port.protocol), port.host_port
        rivals: list[Hashable]
        if not on_host:
            rivals = ["any"]
        elif port.host_ip:
            rivals = ["none", (on_host, ""), (on_host, port.host_ip)]
        else:
            rivals = ["none", on_host]
        if first := next(filter(None, (first_use.get((number, rival)) for rival in rivals)), None):
            yield REPEATED.at(*path, first=spell(first), effect="one of them has no effect")
        for use in ("any", on_host or "none", (on_host, port.host_ip)):
            first_use.setdefault((number, use), path)


_AMOUNTS = {"limits requests": _warn_quantities}
_RESOURCES = Table(ResourceRequirements, _AMOUNTS)
VOLUME_RESOURCES = Table(VolumeResourceRequirements, _AMOUNTS)
_CONTAINER = Table(Container, {"resources": _RESOURCES}, _warn_env)
_SPEC = Table(
    PodSpec,
    {
        "containers initContainers ephemeralContainers": _CONTAINER,
        "overhead": _warn_quantities,
        "resources": _RESOURCES,
    },
    _warn_pull_secrets,
    _warn_addresses,
    _warn_ports,
)
