"""The real kubectl, pointed at a kube-apiserver of `tests.apiserver`."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from tests.apiserver import ApiServer
from tests.support import ROOT

# What `make tools` installed comes first: versions differ in what they read.
_PATH = os.pathsep.join([str(ROOT / ".tools/bin"), os.environ["PATH"]])


class Kubectl:
    def __init__(self, server: ApiServer, folder: Path) -> None:
        """It runs in `folder`, and keeps its settings and cache there."""
        cluster = {"server": f"https://127.0.0.1:{server.port}", "insecure-skip-tls-verify": True}
        settings = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": server.token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        (folder / "kubeconfig").write_text(json.dumps(settings))
        self.folder = folder

    def __call__(self, *words: str) -> subprocess.CompletedProcess[str]:
        program = shutil.which("kubectl", path=_PATH) or "kubectl"
        command = [program, "--kubeconfig=kubeconfig", "--cache-dir=cache", *words]
        return subprocess.run(command, cwd=self.folder, capture_output=True, encoding="utf-8")
