"""Kubeconfigs that are faulty or unusual. Nothing here sends a request."""

import json
import os

import pytest

from kubeverdict.live import ConfigError, Connection, kubeconfig

SECRET = "hunter2"
HOST = "https://cluster.invalid"
PLUGIN = {"apiVersion": "client.authentication.k8s.io/v1", "command": "sh"}


@pytest.fixture(autouse=True)
def no_other_cluster(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith(("KUBECONFIG", "KUBERNETES_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.fixture
def config(tmp_path):
    def write(user=None, cluster=None, **other):
        content = {
            "clusters": [{"name": "c", "cluster": cluster or {"server": HOST}}],
            "users": [{"name": "u", "user": user or {"token": SECRET}}],
            "contexts": [{"name": "x", "context": {"cluster": "c", "user": "u"}}],
            "current-context": "x",
        }
        (path := tmp_path / "config").write_text(json.dumps(content | other))
        return str(path)

    return write


FAULTS = {
    "a token beside its user": ({"users": [{"name": "u", "token": SECRET}]}, "Expected key user"),
    "a token of two lines": ({"user": {"token": f"{SECRET}\nmore"}}, "has a line break"),
    "a missing tokenFile": ({"user": {"tokenFile": "nowhere"}}, "nowhere"),
    "no server": ({"cluster": {"insecure-skip-tls-verify": True}}, "needs a server"),
    "no scheme": ({"cluster": {"server": "cluster.invalid:6443"}}, "begins with https://"),
    "a missing cluster": ({"clusters": []}, "Expected object with name c"),
    "a plugin that fails": (
        {"user": {"exec": PLUGIN | {"args": ["-c", "echo log in first >&2; exit 1"]}}},
        "'sh' gave no credentials: .*log in first",
    ),
    "a missing plugin": ({"user": {"exec": PLUGIN | {"command": "./gone"}}}, "No such file"),
    "a plugin's faulty variable": (
        {"user": {"exec": PLUGIN | {"env": [{"name": "A", "value": SECRET}, {"name": "B"}]}}},
        "Expected key value",
    ),
}


@pytest.mark.parametrize(("changes", "said"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_named_without_a_credential(config, caplog, changes, said):
    with pytest.raises(ConfigError, match=said) as raised:
        kubeconfig.authorization(kubeconfig.load(config(**changes), None).settings)
    assert SECRET not in str(raised.value) + caplog.text


@pytest.mark.parametrize(("scheme", "header"), [("https", f"Bearer {SECRET}"), ("http", "")])
def test_a_token_goes_only_over_tls(config, scheme, header):
    login = kubeconfig.load(config(cluster={"server": f"{scheme}://cluster.invalid"}), None)
    assert kubeconfig.authorization(login.settings) == header


def test_a_password_in_the_url_is_not_shown(config):
    file = config(cluster={"server": f"https://me:{SECRET}@cluster.invalid"})
    assert Connection(file).host == HOST


def test_an_empty_file_among_others_is_passed_over(config, monkeypatch, tmp_path):
    (empty := tmp_path / "empty").touch()
    monkeypatch.setenv("KUBECONFIG", f"{empty}{os.pathsep}{config()}")
    assert Connection().host == HOST
