"""ServiceAccount: a Pod's account exists, and allows the Secrets that the Pod names.

The token's volume and the account's pull secrets, which it also adds, bear on no answer.
"""

from collections.abc import Iterator

from kubeverdict.admission.joining import DEFAULT_ACCOUNT
from kubeverdict.admission.request import Request
from kubeverdict.findings import Violation
from kubeverdict.findings.paths import Path
from kubeverdict.findings.reasons import FORBIDDEN, NOT_FOUND
from kubeverdict.findings.rule import AdmissionRule
from kubeverdict.models.core_v1 import PodSpec, ServiceAccount
from kubeverdict.releases.annotations import ENFORCE_SECRETS, MIRROR
from kubeverdict.validators.pods.claims import each_container

MISSING = AdmissionRule(
    "admission.service_account.missing",
    NOT_FOUND,
    "the namespace {namespace!r} has no ServiceAccount {name!r}{advice}",
    "A Pod's ServiceAccount exists.",
)
SECRET = AdmissionRule(
    "admission.service_account.secret",
    FORBIDDEN,
    f"the ServiceAccount {{account!r}} has the annotation {ENFORCE_SECRETS}, "
    "and {secret!r} is not among its {field}; add it there",
    "Where a ServiceAccount enforces its mountable secrets, its Pods name no others.",
)
OF_MIRROR = AdmissionRule(
    "admission.service_account.mirror",
    FORBIDDEN,
    f"a mirror Pod cannot use a ServiceAccount or a Secret; remove this, or {MIRROR}",
    "A mirror Pod names no ServiceAccount, and no Secret.",
)

_TRUE = ("1", "t", "T", "true", "True", "TRUE")


def admit(request: Request) -> Iterator[Violation]:
    spec, namespace = request.obj.spec, request.namespace
    name = spec.service_account_name or DEFAULT_ACCOUNT
    account = request.find("ServiceAccount", name, namespace)
    is_known = account or request.cluster.lists("ServiceAccount", namespace)
    if request.old is not None or not (is_known or request.by_controller):
        return
    if is_known and MIRROR in request.obj.metadata.annotations:
        yield from _check_mirror(spec)
        return
    spec.service_account_name = spec.service_account = name
    if is_known and not account:
        advice = request.advice("ServiceAccount", name, namespace)
        yield MISSING.at(
            "spec", "serviceAccountName", namespace=namespace, name=name, advice=advice
        )
    elif account and account.metadata.annotations.get(ENFORCE_SECRETS) in _TRUE:
        request.context.budget.spend(len(account.secrets) + len(account.image_pull_secrets))
        yield from _check_secrets(spec, account)


def _check_secrets(spec: PodSpec, account: ServiceAccount) -> Iterator[Violation]:
    for field, listed, named in (
        ("secrets", account.secrets, _secrets_of(spec)),
        ("imagePullSecrets", account.image_pull_secrets, _pull_secrets_of(spec)),
    ):
        allowed = {each.name for each in listed}
        for path, secret in named:
            if secret not in allowed:
                facts = {"account": spec.service_account_name, "secret": secret, "field": field}
                yield SECRET.at("spec", *path, **facts)


def _check_mirror(spec: PodSpec) -> Iterator[Violation]:
    paths: list[Path] = [("serviceAccountName",)] if spec.service_account_name else []
    paths += [path for path, name in (*_secrets_of(spec), *_pull_secrets_of(spec)) if name]
    for index, volume in enumerate(spec.volumes):
        for position, source in enumerate(volume.projected.sources):
            if source.secret or source.service_account_token:
                paths.append(("volumes", index, "projected", "sources", position))
    return (OF_MIRROR.at("spec", *path) for path in paths)


def _secrets_of(spec: PodSpec) -> Iterator[tuple[Path, str]]:
    for index, volume in enumerate(spec.volumes):
        if volume.secret:
            yield ("volumes", index, "secret", "secretName"), volume.secret.secret_name
    for path, container in each_container(spec):
        for index, variable in enumerate(container.env):
            if reference := variable.value_from.secret_key_ref:
                yield (*path, "env", index, "valueFrom", "secretKeyRef", "name"), reference.name
        for index, source in enumerate(container.env_from):
            if source.secret_ref:
                yield (*path, "envFrom", index, "secretRef", "name"), source.secret_ref.name


def _pull_secrets_of(spec: PodSpec) -> Iterator[tuple[Path, str]]:
    for index, reference in enumerate(spec.image_pull_secrets):
        yield ("imagePullSecrets", index, "name"), reference.name
