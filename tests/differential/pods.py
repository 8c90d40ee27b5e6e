"""The shapes of Pods and workloads: their judged fields, with just enough around them."""

from dataclasses import replace

from tests.differential import meta
from tests.differential.shapes import List, Map, Struct
from tests.differential.values import LABEL_KEY, LABEL_VALUE, NODE_NAME, enum, integer, name, words

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"

_CONTROLLER_KEYS = words("""pod-template-hash controller-revision-hash job-name controller-uid
    batch.kubernetes.io/job-name batch.kubernetes.io/controller-uid""")
LABELS = replace(meta.LABELS, odd=[{key: v} for key in _CONTROLLER_KEYS for v in ("a", "thing")])
ANNOTATIONS = [
    {key: value}
    for key, values in {
        "kubernetes.io/config.mirror": ("", "a"),
        "controller.kubernetes.io/pod-deletion-cost": ("", *words("0 -5 +5 05 -05 a 2147483648")),
        "scheduler.alpha.kubernetes.io/tolerations": (
            *("", "a", "null", "{}", "[]", "[{}]", '[{"key":"a"}]', '[{"KEY":"a b"}]'),
            *('[{"key":1}]', '[{"operator":"Exists","value":"a"}]'),
        ),
        "seccomp.security.alpha.kubernetes.io/pod": words("a runtime/default localhost/../a"),
        "container.seccomp.security.alpha.kubernetes.io/c0": words("a unconfined localhost//a"),
        "container.apparmor.security.beta.kubernetes.io/c0": ("", "a", "localhost/a", "unconfined"),
        "container.apparmor.security.beta.kubernetes.io/other": ("runtime/default",),
    }.items()
    for value in values
]
"""Those that mean something to kube-apiserver on a Pod."""

_WEIGHT = integer(1, 50, 100, odd=(100, 101))
NODE_SELECTOR = meta.node_selector(terms=2)
NODE_AFFINITY = Struct(
    maybe={
        REQUIRED: NODE_SELECTOR,
        PREFERRED: List(Struct(always={"weight": _WEIGHT, "preference": meta.NODE_TERM})),
    }
)


def _label_keys(sound):
    shared = words("key0 key0 key1 example.com/key0 app same0 other0 pod-template-hash job-name")
    return List(name(sound, sound, sound, "key#", odd=shared), odd=(["key0", "key0"], ["app"] * 2))


_PEER_TERM = Struct(
    always={"topologyKey": meta.NODE_LABEL, "labelSelector": meta.LABEL_SELECTOR},
    maybe={"namespaces": List(name("ns#")), "matchLabelKeys": _label_keys("same#")},
    never={"namespaceSelector": meta.LABEL_SELECTOR, "mismatchLabelKeys": _label_keys("other#")},
)
_PEERS = Struct(
    one_of={
        REQUIRED: List(_PEER_TERM),
        PREFERRED: List(Struct(always={"weight": _WEIGHT, "podAffinityTerm": _PEER_TERM})),
    }
)
AFFINITY = Struct(
    maybe={"nodeAffinity": NODE_AFFINITY, "podAffinity": _PEERS, "podAntiAffinity": _PEERS}
)


def _fit_domains(rng, constraint):
    if "minDomains" in constraint:
        constraint["whenUnsatisfiable"] = "DoNotSchedule"


_SPREAD = Struct(
    always={
        "maxSkew": integer(1, 2),
        "topologyKey": name("key#", "example.com/zone#"),
        "whenUnsatisfiable": enum("DoNotSchedule", "ScheduleAnyway"),
        "labelSelector": meta.LABEL_SELECTOR,
    },
    maybe={
        "minDomains": integer(1, 3),
        "nodeAffinityPolicy": enum("Honor", "Ignore"),
        "nodeTaintsPolicy": enum("Honor", "Ignore"),
        "matchLabelKeys": _label_keys("same#"),
    },
    tidy=_fit_domains,
)
_CLAIM = Struct(
    always={"name": name("claim#")},
    one_of={"resourceClaimName": name("shared"), "resourceClaimTemplateName": name("template")},
)
_CLAIM_USE = Struct(always={"name": name("claim#")}, maybe={"request": name("r#")})


def _containers(container_name):
    resources = Struct(maybe={"claims": List(_CLAIM_USE, most=1)})
    fixed = {"name": container_name, "image": "image"}
    return List(Struct(maybe={"resources": resources}, fixed=fixed), most=1, kept=True)


def _fit_spec(rng, spec):
    if "schedulingGates" in spec and rng.random() < 0.9:
        spec.pop("nodeName", None)
    if "resourceClaims" not in spec:
        for container in spec["containers"] + spec["initContainers"]:
            container.pop("resources", None)


def pod_spec(**fixed):
    return Struct(
        kept={"containers": _containers("c0"), "initContainers": _containers("init")},
        maybe={
            "affinity": AFFINITY,
            "topologySpreadConstraints": List(_SPREAD),
            "tolerations": List(meta.TOLERATION),
            "nodeSelector": Map(LABEL_KEY, LABEL_VALUE),
            "nodeName": NODE_NAME,
            "schedulingGates": List(Struct(always={"name": name("example.com/gate#")})),
            "priorityClassName": name("high"),
            "resourceClaims": List(_CLAIM),
        },
        fixed=fixed,
        tidy=_fit_spec,
    )


def template(**fixed):
    metadata = meta.template_metadata(labels=LABELS, annotations=ANNOTATIONS)
    return Struct(always={"metadata": metadata}, kept={"spec": pod_spec(**fixed)})


def _select_own_pods(rng, spec):
    metadata = spec["template"]["metadata"]
    metadata["labels"] = metadata.get("labels", {}) | {"app": "a"}
    spec["selector"] = rng.choice(
        (
            {"matchLabels": {"app": "a"}},
            {"matchLabels": metadata["labels"]},
            {"matchExpressions": [{"key": "app", "operator": "In", "values": ["a", "b"]}]},
            {"matchExpressions": [{"key": "key9", "operator": "DoesNotExist"}]},
        )
    )


APPS_SPEC = Struct(
    always={"selector": meta.LABEL_SELECTOR}, kept={"template": template()}, tidy=_select_own_pods
)
JOB_SPEC = Struct(kept={"template": template(restartPolicy="Never")})
CRON_JOB_SPEC = Struct(
    kept={
        "jobTemplate": Struct(maybe={"metadata": meta.template_metadata()}, kept={"spec": JOB_SPEC})
    },
    fixed={"schedule": "0 0 * * *"},
)
