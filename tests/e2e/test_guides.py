"""The steps of ci.md and pending-pod.md that are in no `console` block."""

import json
import os
import re
import shutil
import subprocess
import sysconfig

import pytest
import yaml

from tests import apiserver
from tests.e2e.live_cluster import node
from tests.scheduling.clusters import workload
from tests.server.running import eventually
from tests.support import ROOT


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def shell(line, folder, **variables):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    env = {"PATH": path, "HOME": str(folder), **variables}
    return subprocess.run(["bash", "-c", line], cwd=folder, env=env, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("manifest", "code"), [("claim.yaml", 0), ("store/web.yaml", 1), ("custom/backup.yaml", 1)]
)
def test_the_workflow_is_a_gate(tmp_path, manifest, code):
    workflow, sarif_steps, _ = map(yaml.safe_load, blocks("ci.md", "yaml"))
    (tmp_path / "k8s").mkdir()
    shutil.copy(ROOT / "examples" / manifest, tmp_path / "k8s")
    crds = [yaml.safe_load((ROOT / "examples/custom/crd.yaml").read_text())]
    (tmp_path / "crds.json").write_text(
        json.dumps({"apiVersion": "v1", "kind": "List", "items": crds})
    )
    for step in workflow["jobs"]["check"]["steps"][-1], sarif_steps[0]:
        assert shell(step["run"], tmp_path).returncode == code
    report = json.loads((tmp_path / sarif_steps[1]["with"]["sarif_file"]).read_text())
    assert bool(report["runs"][0]["results"]) == bool(code)


def test_a_pending_pod_of_a_real_cluster(tmp_path):
    _, live, snapshot = blocks("pending-pod.md", "sh")
    api_deployment = workload(needs={"cpu": "5"})
    api_deployment["metadata"] |= {"name": "api", "namespace": "shop"}
    with apiserver.start(frugal=True) as api:
        api.store({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}})
        account = {"name": "default", "namespace": "shop"}
        api.store({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": account})
        api.store(node("web-1", cpu="4"))
        api.store(api_deployment)
        with apiserver.controllers(api, "deployment", "replicaset"):
            eventually(lambda: api.call("GET", "/api/v1/pods")[1]["items"])
        kubeconfig = str(apiserver.write_kubeconfig(api, tmp_path))
        for script in *live.splitlines(), "kubectl verdict why -A", snapshot:
            done = shell(script, tmp_path, KUBECONFIG=kubeconfig)
            assert done.returncode == 1, done.stderr
            assert "Deployment shop/api: 1 of 1 Pod Pending" in done.stdout
            assert "needs 5 cpu; the most that is free is 4, on web-1" in done.stdout
