"""A pod's operating system, and what only Windows or only Linux has."""

import re
from collections.abc import Iterator

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.paths import Path, pointer_only
from kubeverdict.findings.reasons import INVALID
from kubeverdict.models.core_v1 import PodOS, PodSpec, WindowsSecurityContextOptions
from kubeverdict.models.schema import set_fields
from kubeverdict.models.search import FieldSearch
from kubeverdict.validators.common.checks import (
    FIELD_FORBIDDEN,
    matching,
    one_of,
    subdomain,
)
from kubeverdict.validators.common.tables import Row, Table, only_with, required
from kubeverdict.validators.pods.claims import each_container
from kubeverdict.validators.pods.context import PodContext
from kubeverdict.values.strings import byte_length

HOST_PROCESS = Rule(
    "security.host_process",
    INVALID,
    "{problem}",
    "Either every container of a pod is a host process, and the pod has hostNetwork, or none is.",
)

_LINUX_ONLY = {
    *("appArmorProfile", "seLinuxOptions", "seccompProfile", "runAsUser", "runAsGroup"),
    *("fsGroup", "fsGroupChangePolicy", "sysctls", "seLinuxChangePolicy"),
    *("supplementalGroups", "supplementalGroupsPolicy"),
    *("capabilities", "readOnlyRootFilesystem", "privileged"),
    *("allowPrivilegeEscalation", "procMount"),
    *("hostUsers", "hostPID", "hostIPC", "shareProcessNamespace"),
}
_FORBIDDEN_ON = {"windows": _LINUX_ONLY, "linux": {"windowsOptions"}}

_DNS_PART = "[a-zA-Z0-9](?:[a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?"
_is_domain = re.compile(rf'(?!\.)[^\\/:*?"<>|]{{1,15}}|{_DNS_PART}(?:\.{_DNS_PART})*+').fullmatch
_is_user = re.compile(r'(?![. ]*\Z)[^"/\\:;|=,+*?<>@\[\]]+').fullmatch


def _is_user_name(name: str) -> bool:
    *domains, user = name.split("\\", 2)
    return (
        len(domains) <= 1
        and not re.search("[\x00-\x1f\x7f]", name)
        and all(byte_length(domain) < 256 and _is_domain(domain) for domain in domains)
        and byte_length(user) <= 104
        and bool(_is_user(user))
    )


WINDOWS_OPTIONS = Table(
    WindowsSecurityContextOptions,
    {
        "gmsaCredentialSpecName": subdomain,
        "gmsaCredentialSpec": matching(
            lambda text: 0 < byte_length(text) <= 64 * 1024, "a credential spec of 1 byte to 64 KiB"
        ),
        "runAsUserName": matching(
            _is_user_name,
            "USER or DOMAIN\\USER, where USER has up to 104 bytes and no sign such as @ or :",
        ),
    },
)
OPERATING_SYSTEM = Table(
    PodOS,
    {"name": required("write linux or windows")},
    Table(PodOS, {"name": Row(one_of("linux", "windows"), spelling=pointer_only("name"))}),
)


@only_with("os")
def check_fields_of_os(spec: PodSpec, context: PodContext) -> Iterator[Violation]:
    if not (forbidden := _FORBIDDEN_ON.get(spec.os.name)):
        return
    paths: list[Path] = [(field,) for field in set_fields(spec)]
    paths += [("securityContext", field) for field in set_fields(spec.security_context)]
    for place, container in each_container(spec):
        paths += [(*place, "securityContext", f) for f in set_fields(container.security_context)]
    if spec.security_context.supplemental_groups == []:
        paths.append(("securityContext", "supplementalGroups"))
    for path in paths:
        if path[-1] in forbidden:
            when = f"in a pod whose os is {spec.os.name}"
            yield FIELD_FORBIDDEN.at(*path, when=when, advice="remove it")


_windows_options = FieldSearch(lambda field: field.json_name == "hostProcess")


def check_host_process(spec: PodSpec, context: PodContext) -> Iterator[Violation]:
    if not _windows_options(spec):
        return
    of_pod, kinds = spec.security_context.windows_options, set()
    for path, container in each_container(spec):
        own = container.security_context.windows_options
        if own.host_process is None:
            own = of_pod
        elif of_pod.host_process is not None and own.host_process != of_pod.host_process:
            problem = "differs from the pod's hostProcess; make the two equal, or remove one"
            field = ("securityContext", "windowsOptions", "hostProcess")
            yield HOST_PROCESS.at(*path, *field, problem=problem)
        kinds.add(bool(own.host_process))
    if len(kinds) > 1:
        yield HOST_PROCESS.at(problem="has host processes and other containers; use only one sort")
    if True in kinds and not spec.host_network:
        yield HOST_PROCESS.at("hostNetwork", problem="must be true for host processes; set it")
