"""What the header alone earns: mistakes in it, and apiVersions that are not served or are off."""

import pytest

from kubeverdict.engine.kinds import FORMS
from kubeverdict.releases.apis import APIS
from kubeverdict.releases.versions import VERSIONS
from kubeverdict.v1 import service_pb2 as api
from kubeverdict.validators.common.strategy import Scope
from tests.support import judge


def verdict_on(header, version=""):
    api_version, kind = header.split()
    value = {"apiVersion": api_version, "kind": kind, "metadata": {"name": "a"}}
    return judge(value, kubernetes_version=version)


def refusal(header, version=""):
    (violation,) = verdict_on(header, version).violations
    return violation


@pytest.mark.parametrize(
    ("header", "field", "meant"),
    [
        ("v1 Servce", "kind", "Service"),
        ("v1 Configmap", "kind", "ConfigMap"),
        ("v1 Endpoint", "kind", "Endpoints"),
        ("rbac.authorization.k8s.io/v1 ClusterRolebinding", "kind", "ClusterRoleBinding"),
        ("v1 Ingress", "apiVersion", "networking.k8s.io/v1"),
        ("apps/v1 Service", "apiVersion", "v1"),
        ("core/v1 Service", "apiVersion", "v1"),
        ("apps/v2 Deployment", "apiVersion", "apps/v1"),
        ("rbac/v1 Role", "apiVersion", "rbac.authorization.k8s.io/v1"),
        ("rbac.k8s.io/v1 Role", "apiVersion", "rbac.authorization.k8s.io/v1"),
        ("apps.k8s.io/v1 Deployment", "apiVersion", "apps/v1"),
        ("core.k8s.io/v1 Pod", "apiVersion", "v1"),
        ("networking.k8s.com/v1 Ingress", "apiVersion", "networking.k8s.io/v1"),
        ("networking.k8s.io/v1beta1 NetworkPolicy", "apiVersion", "networking.k8s.io/v1"),
        ("Autoscaling/v1 HorizontalPodAutoscaler", "apiVersion", "autoscaling/v1"),
        ("v1 CustomResourceDefinition", "apiVersion", "apiextensions.k8s.io/v1"),
    ],
)
def test_a_slip_is_told_what_was_meant(header, field, meant):
    violation = refusal(header)
    assert (violation.field, violation.rule) == (field, "decode.kind.misspelt")
    assert violation.message.endswith(f'did you mean "{meant}"?')


@pytest.mark.parametrize(
    ("header", "advice"),
    [
        ("v1 Widget", "the apiVersion of its CustomResourceDefinition"),
        ("networking.k8s.io/v1 Gateway", "the apiVersion of its CustomResourceDefinition"),
        ("v1 Ingres", "did you mean Ingress of networking.k8s.io/v1?"),
        ("v1 PodSpec", "as a fragment"),
        ("v1 Affinity", "send the Affinity as a fragment"),
        ("policy/v1 PodSecurityPolicy", "last served in 1.24. It has no successor"),
        ("resource.k8s.io/v1 ResourceClass", "Migrate to a DeviceClass"),
    ],
)
def test_a_kind_that_a_built_in_api_version_lacks(header, advice):
    violation = refusal(header)
    assert (violation.field, violation.rule) == ("kind", "decode.kind.unknown")
    assert advice in violation.message


@pytest.mark.parametrize(
    ("header", "version", "advice"),
    [
        ("policy/v1beta1 PodDisruptionBudget", "", "1.24. Migrate to policy/v1"),
        ("extensions/v1beta1 Ingress", "", "1.21. Migrate to networking.k8s.io/v1"),
        ("extensions/v1beta1 PodSecurityPolicy", "", "1.15. It has no successor"),
        ("networking.k8s.io/v1beta1 ServiceCIDR", "1.37", "1.36. Migrate to networking.k8s.io/v1"),
        ("networking.k8s.io/v1alpha1 IPAddress", "1.32", "Migrate to networking.k8s.io/v1beta1"),
        ("storage.k8s.io/v1 VolumeAttributesClass", "1.33", "1.34; use storage.k8s.io/v1beta1, or"),
        ("admissionregistration.k8s.io/v1 MutatingAdmissionPolicy", "", "it exists from 1.36"),
        ("lifecycle.k8s.io/v1alpha1 Eviction", "", "from 1.37; set kubernetes_version"),
        ("resource.k8s.io/v1alpha2 ResourceClaim", "", "exactly: {deviceClassName: CLASS}"),
        ("resource.k8s.io/v1alpha1 ResourceClaim", "1.32", "Migrate to resource.k8s.io/v1beta1"),
    ],
)
def test_an_api_version_that_is_not_served(header, version, advice):
    verdict = verdict_on(header, version)
    (violation,) = verdict.violations
    assert (violation.field, violation.rule) == ("apiVersion", "decode.api_version.served")
    assert advice in violation.message
    assert verdict.kubernetes_version == (version or "1.34")


@pytest.mark.parametrize("version", VERSIONS)
def test_each_built_in_kind_is_refused_outside_its_span_alone(version):
    for (api_version, kind), row in APIS.items():
        if kind != "DeviceTaintRule":  # Its gate has a say too.
            rules = {each.rule for each in verdict_on(f"{api_version} {kind}", version).violations}
            about_header = {rule for rule in rules if rule.startswith("decode.")}
            wanted = set() if version in row.served else {"decode.api_version.served"}
            assert about_header == wanted


@pytest.mark.parametrize(
    "header",
    [
        "serving.knative.dev/v1 Service",
        "gateway.networking.k8s.io/v1 Gateway",
        "snapshot.storage.k8s.io/v1 VolumeSnapshot",
        "autoscaling.k8s.io/v1 VerticalPodAutoscaler",
        "migration.k8s.io/v1alpha1 StorageVersionMigration",
        "scheduling.x-k8s.io/v1alpha1 PodGroup",
        "scheduling.sigs.k8s.io/v1alpha1 PodGroup",
        "networking.k8s.aws/v1alpha1 NetworkPolicy",
        "authorization.openshift.io/v1 RoleBinding",
        "skaffold/v4beta1 Config",
        "v1alpha1 NetworkRuleConfig",
        "v1 Config",
        "v1 ServiceList",
        "policy/v1 Eviction",
    ],
)
def test_what_is_not_ours_to_refuse(header):
    verdict = verdict_on(header)
    assert (verdict.outcome, list(verdict.warnings)) == (api.OUTCOME_UNSUPPORTED, [])


@pytest.mark.parametrize(
    ("header", "version", "ending"),
    [
        ("resource.k8s.io/v1beta1 DeviceClass", "", "gate, or use resource.k8s.io/v1"),
        ("resource.k8s.io/v1beta1 DeviceClass", "1.33", "the feature's gate"),
        ("networking.k8s.io/v1beta1 ServiceCIDR", "", "gate, or use networking.k8s.io/v1"),
        ("certificates.k8s.io/v1alpha1 ClusterTrustBundle", "", "the feature's gate"),
    ],
)
def test_an_api_that_must_be_switched_on(header, version, ending):
    (warning,) = verdict_on(header, version).warnings
    assert (warning.field, warning.rule, warning.line) == ("apiVersion", "gate.api.off", 1)
    assert warning.message.endswith(ending)


def test_an_old_beta_is_on_by_default():
    assert not verdict_on("flowcontrol.apiserver.k8s.io/v1beta3 FlowSchema", "1.26").warnings


def test_the_rules_of_a_kind_have_its_scope():
    for kind in FORMS.values():
        if kind.api and kind.strategy:
            assert (kind.strategy.scope is Scope.NAMESPACED) == kind.api.is_namespaced, kind
