"""kubeconform, with strict schemas made from a real kube-apiserver's OpenAPI documents."""

import json
import os
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from bench.objects import Json
from tests.apiserver import ApiServer

_PROGRAM = "github.com/yannh/kubeconform/cmd/kubeconform@v0.7.0"


def install(folder: Path, server: ApiServer, objects: Iterable[Json]) -> list[str]:
    """Gives the command that checks files of such objects. Like `check`, it skips unknown kinds."""
    subprocess.run(["go", "install", _PROGRAM], check=True, env=os.environ | {"GOBIN": str(folder)})
    for version, kind in {(each["apiVersion"], each["kind"]) for each in objects}:
        document = server.call(
            "GET", f"/openapi/v3/{'apis' if '/' in version else 'api'}/{version}"
        )
        schemas = document[1].get("components", {}).get("schemas", {})
        for name in schemas:
            # A CRD's schema holds itself, so none is published that stands alone.
            if name.endswith(f".{kind}") and kind != "CustomResourceDefinition":
                file = folder / f"{kind.lower()}-{version.rpartition('/')[2]}.json"
                file.write_text(json.dumps(_strict(schemas[name], schemas)))
    location = f"{folder}/{{{{.ResourceKind}}}}-{{{{.ResourceAPIVersion}}}}.json"
    flags = ["-strict", "-n", "1", "-ignore-missing-schemas", "-schema-location", location]
    return [str(folder / "kubeconform"), *flags]


def _strict(schema: Any, schemas: Json) -> Any:
    """Standalone, and closed to unknown fields, as kubeconform's published schemas are."""
    if isinstance(schema, list):
        return [_strict(each, schemas) for each in schema]
    if not isinstance(schema, dict):
        return schema
    if reference := schema.get("$ref") or schema.get("allOf", [{}])[0].get("$ref"):
        return _strict(schemas[reference.rpartition("/")[2]], schemas)
    strict = {key: _strict(value, schemas) for key, value in schema.items()}
    if isinstance(schema.get("type"), str):  # A null counts as unset.
        strict["type"] = [schema["type"], "null"]
    return strict | {"additionalProperties": False} if "properties" in schema else strict
