"""The level `baseline`: no known way to the host."""

from collections.abc import Iterator, Mapping

from kubeverdict.admission.plugins.pod_security.policy import Subject, rule
from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.paths import key
from kubeverdict.models import core_v1
from kubeverdict.validators.common.tables import Check, Rows, Table
from kubeverdict.validators.pods.annotations import APP_ARMOR_PREFIX, POD_SECCOMP, SECCOMP_PREFIX
from kubeverdict.validators.pods.claims import each_container

APP_ARMOR = rule(
    "app_armor_profile",
    "forbids the AppArmor profile {profile!r}; remove it, or use the runtime's default",
    "Baseline: no container is unconfined by AppArmor.",
)
CAPABILITIES = rule(
    "capabilities_baseline",
    "forbids adding {name!r}; remove it{hint}",
    "Baseline: a container adds only capabilities that runtimes give by default.",
)
HOST_NAMESPACES = rule(
    "host_namespaces",
    "forbids sharing the host's namespaces; remove it",
    "Baseline: a Pod has no hostNetwork, hostPID or hostIPC.",
)
HOST_PATH = rule(
    "host_path_volumes",
    "forbids hostPath volumes; use an emptyDir or a PersistentVolumeClaim",
    "Baseline: a Pod has no hostPath volume.",
)
HOST_PORTS = rule(
    "host_ports",
    "forbids the host port {port}{why}; reach the Pod through a Service",
    "Baseline: a container has no host port.",
)
HOST_PROBES = rule(
    "host_probes_and_host_lifecycle",
    "forbids a host here; remove it, and the Pod's own address is used",
    "Baseline, from v1.34: no probe or hook names a host.",
)
PRIVILEGED = rule(
    "privileged",
    "forbids privileged containers; remove it",
    "Baseline: no container is privileged.",
)
PROC_MOUNT = rule(
    "proc_mount",
    "allows only Default; remove it",
    "Baseline: a container's procMount is Default.",
)
SE_LINUX = rule(
    "se_linux_options",
    "forbids the SELinux {field} {value!r}; remove it",
    "Baseline: SELinux options have no user or role, and a container's type if any.",
)
SECCOMP = rule(
    "seccomp_profile_baseline",
    "forbids the seccomp profile {profile!r}; remove it, or use the runtime's default",
    "Baseline: no container is unconfined by seccomp.",
)
SYSCTLS = rule(
    "sysctls",
    "forbids the sysctl {name!r}{before}; remove it",
    "Baseline: a Pod sets only the safe sysctls.",
)
HOST_PROCESS = rule(
    "windows_host_process",
    "forbids host processes; remove it",
    "Baseline: no container is a Windows host process.",
)

_CAPABILITIES = frozenset(
    "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID "
    "SETPCAP SETUID SYS_CHROOT".split()
)
# These two give the version of the Standards from which each is allowed.
_SE_LINUX_TYPES = {
    **dict.fromkeys(("", "container_t", "container_init_t", "container_kvm_t"), 0),
    "container_engine_t": 31,
}
_SYSCTLS = {"kernel.shm_rmid_forced": 0} | {
    f"net.ipv4.{name}": since
    for since, names in {
        0: "ip_local_port_range ip_unprivileged_port_start ping_group_range tcp_syncookies",
        27: "ip_local_reserved_ports",
        29: "tcp_fin_timeout tcp_keepalive_intvl tcp_keepalive_probes tcp_keepalive_time",
        32: "tcp_rmem tcp_wmem",
        37: "tcp_notsent_lowat tcp_slow_start_after_idle",
    }.items()
    for name in names.split()
}
SECCOMP_FIELDS_SINCE = 19
_HOST_PROBES_SINCE = 34
_USER_NAMESPACES_SINCE = 35


def is_root_harmless(pod: Subject) -> bool:
    """In a user namespace, root is nobody on the host."""
    return pod.spec.host_users is False and pod.policy.minor >= _USER_NAMESPACES_SINCE


def check_annotations(annotations: Mapping[str, str], pod: Subject) -> Iterator[Violation]:
    for name, value in sorted(annotations.items()):
        if name.startswith(APP_ARMOR_PREFIX) and not _confines(value, ""):
            yield pod.breaks(APP_ARMOR, key(name), profile=value)
    if pod.policy.minor < SECCOMP_FIELDS_SINCE:
        containers = each_container(pod.spec)
        for name in (POD_SECCOMP, *(SECCOMP_PREFIX + each.name for _, each in containers)):
            if name in annotations and not _confines(annotations[name], "docker/default"):
                yield pod.breaks(SECCOMP, key(name), profile=annotations[name])


def _confines(annotation: str, also: str) -> bool:
    return annotation in ("runtime/default", also) or annotation.startswith("localhost/")


def _app_armor(profile: core_v1.AppArmorProfile, pod: Subject) -> Iterator[Violation]:
    if profile.type == "Unconfined":
        yield pod.breaks(APP_ARMOR, "type", profile=profile.type)


def _seccomp(profile: core_v1.SeccompProfile, pod: Subject) -> Iterator[Violation]:
    if profile.type == "Unconfined" and pod.policy.minor >= SECCOMP_FIELDS_SINCE:
        yield pod.breaks(SECCOMP, "type", profile=profile.type)


def check_capabilities(capabilities: core_v1.Capabilities, pod: Subject) -> Iterator[Violation]:
    for index, name in enumerate(capabilities.add):
        if name not in _CAPABILITIES:
            meant = name.upper().removeprefix("CAP_")
            hint = f", or write {meant}" if meant in _CAPABILITIES else ""
            yield pod.breaks(CAPABILITIES, "add", index, name=name, hint=hint)


def _host_port(port: int, pod: Subject) -> Iterator[Violation]:
    why = " (with hostNetwork, every port is one)" if pod.spec.host_network else ""
    yield pod.breaks(HOST_PORTS, port=port, why=why)


def _handler(
    handler: core_v1.Probe | core_v1.LifecycleHandler, pod: Subject
) -> Iterator[Violation]:
    if handler.http_get.host and pod.policy.minor >= _HOST_PROBES_SINCE:
        yield pod.breaks(HOST_PROBES, "httpGet", "host")
    elif handler.tcp_socket.host and pod.policy.minor >= _HOST_PROBES_SINCE:
        yield pod.breaks(HOST_PROBES, "tcpSocket", "host")


def _proc_mount(mount: str, pod: Subject) -> Iterator[Violation]:
    if mount != "Default" and (pod.policy.level == "restricted" or not is_root_harmless(pod)):
        yield pod.breaks(PROC_MOUNT)


def _se_linux(options: core_v1.SELinuxOptions, pod: Subject) -> Iterator[Violation]:
    is_allowed = _SE_LINUX_TYPES.get(options.type, pod.policy.minor + 1) <= pod.policy.minor
    type = "" if is_allowed else options.type
    for field, value in (("type", type), ("user", options.user), ("role", options.role)):
        if value:
            yield pod.breaks(SE_LINUX, field, field=field, value=value)


def _sysctl(sysctl: core_v1.Sysctl, pod: Subject) -> Iterator[Violation]:
    if (since := _SYSCTLS.get(sysctl.name)) is None or since > pod.policy.minor:
        before = f" before v1.{since}" if since else ""
        yield pod.breaks(SYSCTLS, "name", name=sysctl.name, before=before)


def _refused_by(rule: Rule) -> Check:
    return lambda value, pod: (pod.breaks(rule),) if value else ()


_OF_BOTH: Rows = {
    "appArmorProfile": _app_armor,
    "seccompProfile": _seccomp,
    "seLinuxOptions": _se_linux,
    "windowsOptions": Table(
        core_v1.WindowsSecurityContextOptions, {"hostProcess": _refused_by(HOST_PROCESS)}
    ),
}
POD_CONTEXT = Table(core_v1.PodSecurityContext, {**_OF_BOTH, "sysctls": _sysctl})
CONTAINER_CONTEXT = Table(
    core_v1.SecurityContext,
    {
        **_OF_BOTH,
        "capabilities": check_capabilities,
        "privileged": _refused_by(PRIVILEGED),
        "procMount": _proc_mount,
    },
)
CONTAINER = Table(
    core_v1.Container,
    {
        "ports": Table(core_v1.ContainerPort, {"hostPort": _host_port}),
        "livenessProbe readinessProbe startupProbe": _handler,
        "lifecycle": Table(core_v1.Lifecycle, {"postStart preStop": _handler}),
        "securityContext": CONTAINER_CONTEXT,
    },
)
SPEC = Table(
    core_v1.PodSpec,
    {
        "containers initContainers ephemeralContainers": CONTAINER,
        "hostNetwork hostPID hostIPC": _refused_by(HOST_NAMESPACES),
        "securityContext": POD_CONTEXT,
        "volumes": Table(core_v1.Volume, {"hostPath": _refused_by(HOST_PATH)}),
    },
)
