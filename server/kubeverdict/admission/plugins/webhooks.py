"""Webhooks and admission policies are not run. Those that match an object are named."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from kubeverdict.admission.relevance import NOT_RUN
from kubeverdict.admission.request import Request
from kubeverdict.budget import prices
from kubeverdict.cluster import Key
from kubeverdict.findings.wording import quote
from kubeverdict.matching.labels import requirements_of
from kubeverdict.models.core_v1 import Namespace
from kubeverdict.models.meta_v1 import LabelSelector
from kubeverdict.releases.apis import Api

_Index = dict[str, dict[int, tuple[str, Any]]]
"""For each resource, its webhooks by their order, each after the name of its configuration."""

_POWERS = {"Mutating": "change or refuse", "Validating": "refuse"}
_KINDS = frozenset(NOT_RUN)
_NAME_LABEL = "kubernetes.io/metadata.name"
_MOST_NAMED = 20


def name_matching(request: Request) -> tuple[()]:
    if not request.cluster.tells_of(_KINDS):
        return ()
    assert request.api
    kind = request.api.kind
    subject = f"its {kind}s" if request.by_controller else "the object"
    for title, power in _matching(request, request.api):
        if len(request.not_considered) >= _MOST_NAMED:
            break
        request.not_considered[f"The {title}, which may {power} {subject}."] = None
    return ()


def _matching(request: Request, api: Api) -> Iterator[tuple[str, str]]:
    if api.group == "admissionregistration.k8s.io":  # So that none can guard itself.
        return
    spellings = _spellings(api)
    for type, power in _POWERS.items():
        index = request.cluster.derived(f"{type}WebhookConfiguration", _by_resource)
        found = {n: index[name][n] for name in spellings if name in index for n in index[name]}
        for number in request.context.budget.over(sorted(found), prices.RECORD) if found else ():
            name, webhook = found[number]
            if _any_rule(webhook.rules, webhook, request) and _selects(webhook, request):
                yield f"webhook {quote(webhook.name)} of {quote(name)}", power
        for _, binding in request.every(f"{type}AdmissionPolicyBinding"):
            name, narrowing = binding.spec.policy_name, binding.spec.match_resources
            policy = request.find(f"{type}AdmissionPolicy", name)
            can_act = type == "Mutating" or "Deny" in binding.spec.validation_actions
            if (
                policy
                and can_act
                and _takes(policy.spec.match_constraints, request)
                and _takes(narrowing, request)
            ):
                yield f"{type}AdmissionPolicy {quote(name)}", power


def _by_resource(configurations: Mapping[Key, Any]) -> _Index:
    """Operators bring hundreds of webhooks, and few of them are for any one kind."""
    index: _Index = {}
    named = ((name, hook) for (_, name), each in configurations.items() for hook in each.webhooks)
    for number, (name, webhook) in enumerate(named):
        for resource in {resource for rule in webhook.rules for resource in rule.resources}:
            index.setdefault(resource, {})[number] = name, webhook
    return index


def _spellings(api: Api) -> tuple[str, ...]:
    """How a rule's `resources` may name it."""
    return api.plural, f"{api.plural}/*", "*", "*/*"


def _takes(match: Any, request: Request) -> bool:
    rules = match.resource_rules
    return (
        (not rules or _any_rule(rules, match, request))
        and not _any_rule(match.exclude_resource_rules, match, request)
        and _selects(match, request)
    )


def _any_rule(rules: Iterable[Any], holder: Any, request: Request) -> bool:
    api = request.api
    assert api
    operation = "CREATE" if request.old is None else "UPDATE"
    scope = "Namespaced" if api.is_namespaced else "Cluster"
    version = api.api_version.rpartition("/")[2]
    for rule in rules:
        lists = rule.operations, rule.api_groups, rule.api_versions, rule.resources
        names = getattr(rule, "resource_names", ())
        request.context.budget.spend(prices.ITEM + sum(map(len, (*lists, names))) // 20)
        if (
            _has(rule.operations, operation)
            and _has(rule.api_groups, api.group)
            and (holder.match_policy != "Exact" or _has(rule.api_versions, version))
            and _has(rule.resources, *_spellings(api))
            and rule.scope in (None, "*", scope)
            and (not names or request.obj.metadata.name in names)
        ):
            return True
    return False


def _has(listed: Iterable[str], *wanted: str) -> bool:
    return not {"*", *wanted}.isdisjoint(listed)


def _selects(holder: Any, request: Request) -> bool:
    """Of a namespace that cannot be seen, only the name can rule it out."""
    objects = filter(None, (request.obj, request.old))
    if not any(_meets(holder.object_selector, each.metadata.labels, request) for each in objects):
        return False
    is_namespace = isinstance(request.obj, Namespace)
    if not (name := request.obj.metadata.name if is_namespace else request.namespace):
        return True
    namespace = request.obj if is_namespace else request.own_namespace
    labels = {**(namespace.metadata.labels if namespace else {}), _NAME_LABEL: name}
    return _meets(holder.namespace_selector, labels, request, are_all=bool(namespace))


def _meets(
    selector: LabelSelector, labels: Mapping[str, str], request: Request, *, are_all: bool = True
) -> bool:
    tests = request.context.budget.over(list(requirements_of(selector)), prices.ITEM)
    return all(each.admits(labels.get(each.key)) for each in tests if are_all or each.key in labels)
