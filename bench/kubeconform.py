"""kubeconform, with strict schemas made from a real kube-apiserver's OpenAPI documents."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

from bench.objects import Json
from tests import apiserver

_PROGRAM = "github.com/yannh/kubeconform/cmd/kubeconform@v0.7.0"
_GROUPS = ("api/v1", "apis/apps/v1", "apis/batch/v1", "apis/resource.k8s.io/v1")


def install(folder: Path) -> list[str]:
    """Gives the command that checks the files named after it."""
    subprocess.run(["go", "install", _PROGRAM], check=True, env=os.environ | {"GOBIN": str(folder)})
    with apiserver.start() as server:
        for group in _GROUPS:
            schemas = server.call("GET", f"/openapi/v3/{group}")[1]["components"]["schemas"]
            for name in schemas:
                kind = name.rpartition(".")[2].lower()
                if kind in ("pod", "deployment", "statefulset", "job", "resourceclaim"):
                    (folder / f"{kind}.json").write_text(
                        json.dumps(_strict(schemas[name], schemas))
                    )
    location = f"{folder}/{{{{.ResourceKind}}}}.json"
    return [str(folder / "kubeconform"), "-strict", "-n", "1", "-schema-location", location]


def _strict(schema: Any, schemas: Json) -> Any:
    """Standalone, and closed to unknown fields, as kubeconform's published schemas are."""
    if isinstance(schema, list):
        return [_strict(each, schemas) for each in schema]
    if not isinstance(schema, dict):
        return schema
    if reference := schema.get("$ref") or schema.get("allOf", [{}])[0].get("$ref"):
        return _strict(schemas[reference.rpartition("/")[2]], schemas)
    strict = {key: _strict(value, schemas) for key, value in schema.items()}
    return strict | {"additionalProperties": False} if "properties" in schema else strict
