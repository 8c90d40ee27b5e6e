"""A real kube-apiserver with its default admission, which holds what the release meets."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml

from bench.mistakes import webhooks
from bench.mistakes.changes import FOLDER
from tests import apiserver
from tests.apiserver import ApiServer, Json

CRD, STORED = FOLDER / "crd.yaml", FOLDER / "stored.yaml"
_SECONDS_TO_SETTLE = 5
"""kube-apiserver serves a new CRD, and enforces a new policy, a moment after it has stored it."""


@contextmanager
def start(folder: Path) -> Iterator[ApiServer]:
    """Writes its `kubeconfig` into the folder."""
    with apiserver.start(plugins_off="") as api, webhooks.registered(api):
        for file in (CRD, FOLDER / "cluster.yaml"):
            for document in yaml.safe_load_all(file.read_text()):
                api.store(document)
        for name in ("a", "b", "c"):
            _add_node(api, name, "general", [])
        _add_node(api, "gpu", "gpu", [{"key": "gpu", "effect": "NoSchedule"}])
        flags = [f"--kubeconfig={apiserver.write_kubeconfig(api, folder)}", f"--cache-dir={folder}"]
        subprocess.run(["kubectl", *flags, "apply", "-f", STORED], check=True, capture_output=True)
        time.sleep(_SECONDS_TO_SETTLE)
        yield api


def _add_node(api: ApiServer, name: str, pool: str, taints: list[Json]) -> None:
    node = {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": {"pool": pool}},
        "spec": {"taints": taints},
        "status": {"allocatable": {"cpu": "4", "memory": "16Gi", "pods": "110"}},
    }
    api.store(node)
    # Admission has tainted it as not ready, and no controller runs that would lift this.
    api.call("PUT", apiserver.address(node), node)
