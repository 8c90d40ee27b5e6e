"""The ports of containers."""

import re
from collections.abc import Iterable, Iterator

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.paths import SpeltStep, Step
from kubeverdict.findings.reasons import DUPLICATE, INVALID
from kubeverdict.models.base import IntOrString
from kubeverdict.models.core_v1 import Container, ContainerPort, PodSpec
from kubeverdict.validators.common.checks import between, one_of
from kubeverdict.validators.common.tables import Condition, Table, only_with, required
from kubeverdict.validators.pods.context import PodContext

NAME_FORMAT = Rule(
    "container.port.name.format",
    INVALID,
    "must be a port's name, not {value!r}; {advice}",
    "A port's name has at most 15 lower-case letters, digits and single inner '-', and a letter.",
)
NAME_UNIQUE = Rule(
    "container.port.name.unique",
    DUPLICATE,
    "{value!r} already names port {first}; rename one of them",
    "The ports of a container have different names.",
)
HOST_PORT_UNIQUE = Rule(
    "container.port.host.unique",
    DUPLICATE,
    "host port {port} is already taken by the container {other!r}; use another, or remove one",
    "A pod takes each host port once.",
)
HOST_NETWORK_PORT = Rule(
    "container.port.host_network",
    INVALID,
    "must equal containerPort, {port}, since the pod has hostNetwork; remove it",
    "With hostNetwork, a hostPort is its containerPort.",
)

_is_port_name = re.compile(r"(?=.{1,15}\Z)(?=.*[a-z])[a-z0-9]+(?:-[a-z0-9]+)*").fullmatch
port_number = between(1, 65535)
protocol = one_of("TCP", "UDP", "SCTP")


def _bad_name(name: str) -> Violation:
    advice = (
        "use up to 15 lower-case letters, digits and single inner '-', with at least one letter"
    )
    if name.isdecimal():
        advice = "for a port's number, remove the quotes"
    return NAME_FORMAT.at(value=name, advice=advice)


_port_name = Condition(_is_port_name, _bad_name)


def port_number_or_name(port: IntOrString, context: object) -> Iterable[Violation]:
    return _port_name(port, context) if isinstance(port, str) else port_number(port, context)


PORT = Table(
    ContainerPort,
    {
        "name": _port_name,
        "containerPort": required("give the port on which the container listens", port_number),
        "hostPort": port_number,
        "protocol": protocol,
    },
)


@only_with("ports")
def check_port_names(container: Container, _: PodContext) -> Iterator[Violation]:
    first_use: dict[str, int] = {}
    for index, port in enumerate(container.ports):
        if (first := first_use.setdefault(port.name, index)) != index and _is_port_name(port.name):
            yield NAME_UNIQUE.at("ports", index, "name", value=port.name, first=first)


def check_host_ports(spec: PodSpec, context: PodContext) -> Iterator[Violation]:
    yield from _check_clashes("containers", enumerate(spec.containers))
    for index, container in enumerate(spec.init_containers):
        # Each is checked alone, and kube-apiserver then calls it the first.
        yield from _check_clashes("initContainers", [(SpeltStep("[0]", (index,)), container)])
    for index, container in enumerate(spec.containers if spec.host_network else ()):
        for position, port in enumerate(container.ports):
            if port.host_port not in (0, port.container_port):
                path = ("containers", index, "ports", position, "hostPort")
                yield HOST_NETWORK_PORT.at(*path, port=port.container_port)


def _check_clashes(field: str, containers: Iterable[tuple[Step, Container]]) -> Iterator[Violation]:
    holders: dict[tuple[int, str, str], str] = {}
    for step, container in containers:
        for index, port in enumerate(container.ports):
            if number := port.host_port:
                if (address := (number, port.protocol, port.host_ip)) in holders:
                    path = (field, step, "ports", index, "hostPort")
                    yield HOST_PORT_UNIQUE.at(*path, port=number, other=holders[address])
                holders.setdefault(address, container.name)
