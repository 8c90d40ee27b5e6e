"""The tools that are compared, each at its strictest, and with local schemas only."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from bench import kubeconform
from bench.mistakes.cluster import CRD, STORED
from tests.apiserver import ApiServer, Json

_KUBEVERDICT = str(Path(sys.executable).with_name("kubeverdict"))


class Tool(NamedTuple):
    name: str
    commands: Sequence[Sequence[str]]
    """Each takes the file as its last word."""

    def objection(self, release: Path) -> str:
        """What the first command that fails has printed, or else nothing."""
        # With this home, the only cluster in reach is the one that a command names.
        env = {"PATH": os.environ["PATH"], "HOME": str(release.parent)}
        for command in self.commands:
            done = subprocess.run([*command, release], env=env, capture_output=True, text=True)
            if done.returncode == 1:
                return done.stderr + done.stdout
            if done.returncode:
                raise RuntimeError(f"{self.name} gave no answer: {done.stderr}")
        return ""


def installed(api: ApiServer, folder: Path, objects: Iterable[Json]) -> list[Tool]:
    """`objects` has every kind that needs a schema. flux-schema counts only if it is on PATH."""
    kubeconfig = f"--kubeconfig={folder / 'kubeconfig'}"
    check = [_KUBEVERDICT, "check", "--fail-on-warnings", "--fail-on-skipped"]
    live = ["--live", kubeconfig]
    dry_run = ["kubectl", kubeconfig, "apply", "--dry-run=server", "--warnings-as-errors"]
    on_server = ["--server-side", "--force-conflicts"]
    schemas = [*kubeconform.install(folder, api, objects), "-ignore-missing-schemas=false"]
    tools = [
        Tool("kubeverdict, live", [[*check, *live], [_KUBEVERDICT, "fit", *live]]),
        Tool("Dry run", [[*dry_run, "-f"], [*dry_run, *on_server, "-f"]]),
        Tool(
            "kubeverdict, files only", [[*check, f"--cluster={CRD}", "--apply", f"--old={STORED}"]]
        ),
        Tool("kubeconform", [schemas]),
    ]
    if program := shutil.which("flux-schema"):
        tools.append(Tool("flux-schema", [_flux_schema(program, api, folder)]))
    else:
        print("flux-schema is not on PATH, and is left out.")
    return tools


def _flux_schema(program: str, api: ApiServer, folder: Path) -> list[str]:
    swagger, catalog = folder / "swagger.json", folder / "catalog"
    swagger.write_text(json.dumps(api.call("GET", "/openapi/v2")[1]))
    for sort, source in ("k8s", swagger), ("crd", CRD):
        command = [program, "extract", sort, str(source), f"--output-dir={catalog}"]
        subprocess.run(command, check=True, capture_output=True)
    return [program, "validate", f"--schema-location={catalog}"]
