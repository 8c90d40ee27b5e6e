"""Imports point one way."""

import ast

import pytest

from tests.support import ROOT

PROTOS = {"k8s", "v1"}
BOTTOM = {"findings", "quantity", *PROTOS}
MAY_IMPORT = {
    "server/kubeverdict/findings": set(),
    "server/kubeverdict/quantity": set(),
    "server/kubeverdict/cel": set(),
    "server/kubeverdict/decoding": BOTTOM,
    "server/kubeverdict/validators": {"cel", *BOTTOM},
    "server/kubeverdict/engine": {"decoding", "validators", *BOTTOM},
    "server/kubeverdict/server": {"engine", "grpc", "prometheus_client", *BOTTOM},
    "client/kubeverdict/client": {"grpc", *PROTOS},
}


def imported_modules(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_imports(package):
    files = list((ROOT / package).rglob("*.py"))
    layers = {
        module.removeprefix("kubeverdict.").split(".")[0]
        for file in files
        for module in imported_modules(file)
        if module.split(".")[0] in ("kubeverdict", "grpc", "prometheus_client")
    }
    assert files
    assert layers - {package.rpartition("/")[2]} <= MAY_IMPORT[package]
