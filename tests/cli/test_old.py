"""`check --old`: which objects are paired, and what a fault in the old ones does."""

import pytest

from tests.cli.manifests import DEPLOYMENT, WIDGET, as_list, claim, stream

CLASS = "apiVersion: resource.k8s.io/v1\nkind: DeviceClass\nmetadata: {name: gpu}\n"


@pytest.fixture
def compare(cli):
    def run(old, new, *flags):
        files = {"old/all.yaml": old, "new/all.yaml": new}
        return cli("check", "new", "--old", "old", "-o", "json", *flags, files=files)

    return run


@pytest.mark.parametrize(
    ("old", "new", "flags", "operation", "outcome"),
    [
        (claim(), claim(), "", "update", "valid"),
        (claim(), claim(count=2), "", "update", "invalid"),
        (claim(version="v1beta2"), claim(count=2), "", "update", "invalid"),
        (as_list(WIDGET, WIDGET, claim()), claim(count=2), "", "update", "invalid"),
        (claim(namespace="default"), claim(count=2), "", "update", "invalid"),
        (claim(namespace="shop"), claim(count=2), "-n shop", "update", "invalid"),
        (claim(namespace="shop"), claim(count=2), "", "create", "valid"),
        (claim("other"), claim(count=2), "", "create", "valid"),
        (CLASS, claim(), "", "create", "valid"),
        (CLASS.replace("gpu", "gpu, namespace: stray"), CLASS, "", "update", "valid"),
        (as_list(), claim(), "", "create", "valid"),
        (claim(), claim(count=2), "--subresource status", "status", "valid"),
        (WIDGET, WIDGET, "--subresource status --allow-skipped Widget", "create", "skipped"),
    ],
)
def test_pairing(compare, old, new, flags, operation, outcome):
    run = compare(old, new, *flags.split())
    assert [(o["operation"], o["outcome"]) for o in run.json["objects"]] == [(operation, outcome)]
    assert run.err == ""


@pytest.mark.parametrize(
    ("old", "new", "flags", "complaint"),
    [
        ("a: [\n", claim(), "", "old/all.yaml:2:1: is not valid YAML"),
        ("kind: Pod\n", claim(), "", "old/all.yaml:1:1: must be an object with an apiVersion"),
        (claim(count="two"), claim(), "", "old/all.yaml cannot be read (line 11, column 9)"),
        (claim(version="v1alpha3"), claim(), "", "does not serve ResourceClaim as"),
        (stream(claim(), claim()), claim(), "", "twice, at old/all.yaml:1 and old/all.yaml:13"),
        (claim("other"), claim(), "--subresource status", "has no status to update"),
        (DEPLOYMENT, DEPLOYMENT, "--subresource status", "the kind apps/v1 Deployment is not"),
    ],
)
def test_faults(compare, old, new, flags, complaint):
    run = compare(old, new, *flags.split())
    assert (run.code, len(run.json["errors"])) == (2, 1)
    assert complaint in run.err


@pytest.mark.parametrize(
    ("old", "new", "note"),
    [
        ("", claim(), "old:0: --old is empty"),
        (as_list(), claim(), "old:0: --old is empty"),
        (claim(namespace="shop"), claim(), 'has its name in "shop"; if that one is meant'),
        (claim(), claim(namespace="shop"), "change its metadata.namespace"),
        (stream(claim(namespace="shop"), claim()), claim(), ""),
        (claim("other", namespace="shop"), claim(), ""),
    ],
)
def test_a_likely_slip_gets_a_note(cli, compare, old, new, note):
    run = compare(old, new, "--fail-on-warnings")
    notes = [f"{each['file']}:{each['line']}: {each['message']}" for each in run.json["notes"]]
    assert (run.code, [note in each for each in notes]) == (0, [True] if note else [])
    assert cli("check", "new", "--old", "old").out.startswith("warning: ") == bool(note)
