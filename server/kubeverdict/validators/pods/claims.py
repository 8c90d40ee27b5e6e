"""A pod's `resourceClaims`, and its containers' use of them."""

from collections.abc import Iterator, Sequence

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.paths import pointer_only
from kubeverdict.findings.reasons import DUPLICATE, FORBIDDEN, INVALID, NOT_FOUND, REQUIRED
from kubeverdict.models.core_v1 import Container, PodResourceClaim, PodSpec, ResourceClaim
from kubeverdict.validators.common.context import Context
from kubeverdict.validators.common.names import DNS_LABEL, SUBDOMAIN

NAME_REQUIRED = Rule(
    "pod.claim.name.required",
    REQUIRED,
    "is missing; give the claim a name by which containers can use it",
    "Each entry of resourceClaims has a name.",
)
NAME_FORMAT = DNS_LABEL.rule("pod.claim.name.format", "The name of an entry of resourceClaims")
NAME_UNIQUE = Rule(
    "pod.claim.name.unique",
    DUPLICATE,
    "{name!r} already names claim {first}; rename one of them",
    "The entries of resourceClaims have different names.",
)
SOURCE_REQUIRED = Rule(
    "pod.claim.source.required",
    INVALID,
    "needs resourceClaimName, to share an existing claim, "
    "or resourceClaimTemplateName, to give each Pod its own",
    "An entry of resourceClaims names a claim or a template.",
)
SOURCE_SINGLE = Rule(
    "pod.claim.source.single",
    INVALID,
    "has both resourceClaimName and resourceClaimTemplateName; keep one",
    "An entry of resourceClaims does not name both a claim and a template.",
)
SOURCE_FORMAT = SUBDOMAIN.rule(
    "pod.claim.source.format", "The name of the claim or template that a pod refers to"
)
USE_NAME_REQUIRED = Rule(
    "container.claim.name.required",
    REQUIRED,
    "has no name; name an entry of the pod's resourceClaims",
    "Each claim that a container uses is named.",
)
USE_KNOWN = Rule(
    "container.claim.name.known",
    NOT_FOUND,
    "{name!r} is not in the pod's resourceClaims; add it there, or use a name that is",
    "A container uses only claims that its pod lists.",
)
USE_UNIQUE = Rule(
    "container.claim.unique",
    DUPLICATE,
    "overlaps an earlier use of {name!r}; list the whole claim once, or each request once",
    "A container lists a whole claim once, or each of its requests once.",
)
USE_REQUEST_FORMAT = DNS_LABEL.rule(
    "container.claim.request.format", "The request that a container uses"
)
USE_EPHEMERAL = Rule(
    "container.claim.ephemeral",
    FORBIDDEN,
    "an ephemeral container cannot have resources; remove its claims",
    "An ephemeral container uses no claims.",
)


def check_pod_claims(claims: Sequence[PodResourceClaim], context: Context) -> Iterator[Violation]:
    """Paths start at the index."""
    first_use: dict[str, int] = {}
    for index, claim in enumerate(claims):
        if not (name := claim.name):
            yield NAME_REQUIRED.at(index, "name")
        elif (first := first_use.setdefault(name, index)) != index:
            yield NAME_UNIQUE.at(index, "name", name=name, first=first)
        else:
            yield from NAME_FORMAT.check(name, index, "name")
        shared, template = claim.resource_claim_name, claim.resource_claim_template_name
        if (shared is None) == (template is None):
            yield (SOURCE_REQUIRED if shared is None else SOURCE_SINGLE).at(index)
        if shared is not None:
            yield from SOURCE_FORMAT.check(shared, index, "resourceClaimName")
        if template is not None:
            yield from SOURCE_FORMAT.check(template, index, "resourceClaimTemplateName")


def check_claim_uses(spec: PodSpec, known: set[str], context: Context) -> Iterator[Violation]:
    """`known` holds the names in the pod's `resourceClaims`."""
    for field, containers in containers_of(spec):
        for index, container in enumerate(containers):
            if uses := container.resources.claims:
                for violation in check_uses(uses, known, context):
                    yield violation.under(field, index, "resources", "claims")
                if field == "ephemeralContainers":
                    yield USE_EPHEMERAL.at(field, index, "resources", pointer_only("claims"))


def containers_of(spec: PodSpec) -> list[tuple[str, Sequence[Container]]]:
    """The containers of each type that there is, under the name of their field."""
    lists: list[tuple[str, Sequence[Container]]] = [("containers", spec.containers)]
    if init := spec.init_containers:
        lists.append(("initContainers", init))
    if ephemeral := spec.ephemeral_containers:
        lists.append(("ephemeralContainers", ephemeral))
    return lists


def each_container(spec: PodSpec) -> list[tuple[tuple[str, int], Container]]:
    return [
        ((field, index), container)
        for field, containers in containers_of(spec)
        for index, container in enumerate(containers)
    ]


def check_uses(
    uses: Sequence[ResourceClaim], known: set[str], context: Context
) -> Iterator[Violation]:
    # Uses are told apart as "claim" or "claim/request", even where a bad name holds a '/'.
    used: set[str] = set()
    used_in_part: set[str] = set()
    for index, use in enumerate(uses):
        name, request = use.name, use.request
        if not name:
            yield USE_NAME_REQUIRED.at(index)
            continue
        if name in used:
            yield USE_UNIQUE.at(index, name=name)
        else:
            if request:
                yield from USE_REQUEST_FORMAT.check(request, index, "request")
            full_name = f"{name}/{request}" if request else name
            if full_name in used or full_name in used_in_part:
                yield USE_UNIQUE.at(index, name=name)
            used.add(full_name)
            used_in_part.add(full_name.partition("/")[0])
        if name not in known:
            yield USE_KNOWN.at(index, pointer_only("name"), name=name)
