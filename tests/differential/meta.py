"""The types that every API shares: metadata, conditions and selectors."""

from tests.differential.shapes import Leaf, List, Map, Struct, Text
from tests.differential.values import (
    BOOLEAN,
    FREE_TEXT,
    JSON_OBJECT,
    LABEL_KEY,
    LABEL_VALUE,
    NODE_NAME,
    TIME,
    UID,
    enum,
    integer,
    long,
    name,
    words,
)

NAMES = ("thing", "thing-1")
ROOMY_NAMESPACE = "n" * 63
"""The longest that can exist."""

LABELS = Map(LABEL_KEY, LABEL_VALUE)
_FINALIZER = name("example.com/f#", odd=words("kubernetes orphan foregroundDeletion"))
_OWNER = Struct(
    always={
        "apiVersion": Text(("v1", "apps/v1"), ("", "/", "/v1", "apps/", "a/b/c", "events/v1")),
        "kind": Text(("Job", "Node"), ("", "Event", "Event", "event")),
        "name": name("owner-#"),
        "uid": UID,
    },
    maybe={"controller": Leaf((False,), (True,)), "blockOwnerDeletion": BOOLEAN},
)
_ODD_OWNERS = (
    [{"apiVersion": "v1", "kind": "Event", "name": "a", "uid": "1"}],
    [{"apiVersion": "v1", "kind": "Job", "name": "a", "uid": u, "controller": True} for u in "12"],
)
_MANAGED_FIELDS = Struct(
    always={
        "manager": FREE_TEXT.seldom(),
        "operation": enum("Update", "Apply"),
        "apiVersion": enum("v1"),
        "fieldsType": enum("FieldsV1"),
        "fieldsV1": Leaf(({"f:metadata": {}},), JSON_OBJECT.odd),
    },
    maybe={"time": TIME, "subresource": Text(("status",), long(256)).seldom()},
)


def _annotations(meaningful):
    def odd(rng):
        if meaningful and rng.random() < 0.9:
            return rng.choice(meaningful)
        if rng.random() < 0.7:
            return {"Example.COM/Note": ""}
        return {"a": "x" * (256 * 1024 - rng.choice((0, 1, 15, 100)))}

    return Map(LABEL_KEY, FREE_TEXT, odd=odd).weighing(40 if meaningful else 9)


def _contents(labels, annotations):
    return {"labels": labels, "annotations": _annotations(annotations)}


_LIFECYCLE = {
    "finalizers": List(_FINALIZER, odd=(["orphan", "foregroundDeletion"],)),
    "ownerReferences": List(_OWNER, odd=_ODD_OWNERS),
}
_NAME = name(*NAMES)
PREFIX = name("thing-", odd=("A-", "a.-", "a_-", "a/-", "%-", "--", "a" * 58 + "_", "é-", "a" * 48))
_NAMESPACE = Leaf(("default", "ml"), ("", "A", "a.b", "-a", "é", ROOMY_NAMESPACE, "n" * 64))
_BOOKKEEPING = {
    "generation": integer(1, 5),
    "creationTimestamp": TIME,
    "deletionTimestamp": TIME,
    "deletionGracePeriodSeconds": integer(0, 30),
    "selfLink": FREE_TEXT,
    "managedFields": List(_MANAGED_FIELDS).weighing(8),
}


def metadata(*, stored, labels=LABELS, annotations=()):
    """An object's own. Once it is `stored`, the server refuses another identity out of hand."""
    name, namespace, uid = (
        (_NAME.seldom(), _NAMESPACE.seldom(), UID.seldom())
        if stored
        else (_NAME.weighing(15), _NAMESPACE.weighing(1), UID)
    )
    return Struct(
        always={"name": name},
        maybe={
            "namespace": namespace,
            **_contents(labels, annotations),
            **_LIFECYCLE,
        },
        never={"generateName": PREFIX.weighing(9), "uid": uid, **_BOOKKEEPING},
    )


def template_metadata(*, labels=LABELS, annotations=(), odd_lists=True):
    """What a template gives to the objects made from it."""
    lists = {**_LIFECYCLE, "managedFields": _BOOKKEEPING["managedFields"]}
    return Struct(
        maybe=_contents(labels, annotations),
        never={
            "name": _NAME,
            "generateName": PREFIX,
            "namespace": _NAMESPACE,
            "uid": UID,
            "resourceVersion": Text(("1",), ("",)),
            **_BOOKKEEPING,
            **(lists if odd_lists else {key: shape.seldom() for key, shape in lists.items()}),
        },
    )


CONDITION = Struct(
    always={
        "type": name("Ready#", "example.com/Ready#"),
        "status": enum("True", "False", "Unknown"),
        "reason": name("Fine", "A_b,c:d", odd=("a,", "a:", "a_", *long(1024))).weighing(9),
        "lastTransitionTime": TIME,
    },
    maybe={"message": Text(("", "All is well"), long(32 * 1024)), "observedGeneration": integer(1)},
)


def _fit_values(rng, requirement):
    match requirement["operator"]:
        case "Exists" | "DoesNotExist":
            del requirement["values"]
        case "Gt" | "Lt":
            requirement["values"] = [str(rng.randrange(9))]


def _requirement(key, *operators):
    return Struct(
        always={
            "key": key,
            "operator": enum(*operators, odd=words("Exists DoesNotExist Gt Lt Equals")),
            "values": List(name("v#", odd=words("1 -1 +1 010 1.5 9223372036854775808"))),
        },
        tidy=_fit_values,
    )


LABEL_SELECTOR = Struct(
    maybe={
        "matchLabels": LABELS,
        "matchExpressions": List(_requirement(LABEL_KEY, "In", "NotIn", "Exists", "DoesNotExist")),
    }
)
NODE_LABEL = name(
    "key#",
    "topology.kubernetes.io/zone",
    odd=words("kubernetes.io/hostname kubernetes.io/zone beta.kubernetes.io/os"),
)
_NODE_FIELD = Struct(
    always={
        "key": enum("metadata.name", odd=("metadata.namespace",)),
        "operator": enum("In", "NotIn", odd=("Exists", "Gt")),
        "values": List(NODE_NAME, most=1),
    }
)
NODE_TERM = Struct(
    always={
        "matchExpressions": List(
            _requirement(NODE_LABEL, "In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")
        )
    },
    maybe={"matchFields": List(_NODE_FIELD)},
)


def node_selector(terms):
    return Struct(always={"nodeSelectorTerms": List(NODE_TERM, most=terms)})


def _fit_toleration(rng, toleration):
    if toleration.get("operator") == "Exists":
        toleration.pop("value", None)
        if rng.random() < 0.3:
            del toleration["key"]
    if "tolerationSeconds" in toleration:
        toleration["effect"] = "NoExecute"


TOLERATION = Struct(
    always={"key": LABEL_KEY},
    maybe={
        "operator": enum("Equal", "Exists", odd=("Gt", "Lt", "In")),
        "value": LABEL_VALUE,
        "effect": enum("NoSchedule", "NoExecute", odd=("PreferNoSchedule", "None")),
        "tolerationSeconds": integer(0, 300),
    },
    tidy=_fit_toleration,
)
