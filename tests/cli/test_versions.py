"""Choosing a Kubernetes version in the command and in the server, and listing the versions."""

import json
import re

import pytest

from kubeverdict.engine import all_versions
from tests.server.calls import ask, claim

VARIABLE = "KUBEVERDICT_KUBERNETES_VERSION"
FILES = {"claim.json": json.dumps(claim())}


def applied(run):
    return [entry["kubernetesVersion"] for entry in run.json["objects"]]


def test_the_flag_wins_over_the_variable_and_that_over_the_default(check, monkeypatch):
    assert applied(check(FILES)) == ["1.34"]
    monkeypatch.setenv(VARIABLE, "v1.36.2-eks-a1b2c3")
    assert applied(check(FILES)) == ["1.36"]
    assert applied(check(FILES, "--kubernetes-version", "1.35")) == ["1.35"]


def test_a_version_that_is_not_judged(check):
    run = check(FILES, "--kubernetes-version", "1.31")
    assert run.code == 2 and '"1.31" is not judged; use 1.26, 1.32' in run.err


def test_a_wrong_version_is_blamed_on_what_set_it(check, monkeypatch):
    monkeypatch.setenv(VARIABLE, "1.31")
    assert f'{VARIABLE}: "1.31" is not judged' in check(FILES).err
    assert '--kubernetes-version: "1.30"' in check(FILES, "--kubernetes-version=1.30").err


def test_a_server_has_its_own_default(start_server, check):
    server = start_server("--kubernetes-version", "1.36")
    assert server.stub().Validate(ask(claim())).verdict.kubernetes_version == "1.36"
    assert applied(check(FILES, "--server", server.address)) == ["1.36"]
    assert applied(check(FILES, "--server", server.address, "--kubernetes-version=1.35")) == [
        "1.35"
    ]


@pytest.mark.parametrize(
    "row",
    [
        "1.33 +kube-apiserver 1.33.4",
        "1.34 +kube-apiserver 1.34.3 +default",
        "1.36 +model-labelled from source",
        "DRAAdminAccess +closed +closed +open +open +locked",
    ],
)
def test_versions_as_text(cli, row):
    assert re.search(f"(?m)^{row}", cli("versions").out)


def test_versions_as_json(cli):
    versions = cli("versions", "-o", "json").json["versions"]
    assert [each["version"] for each in versions] == [each.name for each in all_versions()]
    assert [each["version"] for each in versions if each["default"]] == ["1.34"]
    assert [each for each in versions if each["latest"]] == versions[-1:]
    assert {"name": "DRADeviceTaints", "state": "closed"} in versions[2]["gates"]
