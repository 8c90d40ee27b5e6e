"""Rendered charts: one of our own, with every kind that is judged in full, or any in a folder."""

import json
import re
from collections.abc import Iterable, Iterator
from math import ceil
from pathlib import Path

import yaml

from bench.objects import Json
from kubeverdict.decoding.document import Document
from kubeverdict.engine import Limits, read_part, split_stream
from tests.apiserver import CLUSTER_SCOPED

Chart = list[Json]

_COMPONENTS = ("web", "cart", "search", "billing", "mail")
_NAMED_BY_SPEC = ("APIService", "CustomResourceDefinition")


def load(folder: Path | None) -> list[Chart]:
    """Each YAML file is one."""
    if not folder:
        return [[each for name in _COMPONENTS for each in _component(name)]]
    return [list(_documents(file.read_text())) for file in sorted(folder.glob("*.yaml"))]


def copies(charts: list[Chart], objects: int) -> Iterator[Chart]:
    """All of them again and again, in other namespaces, until there are that many objects."""
    yield from charts
    for number in range(1, ceil(objects / sum(map(len, charts)))):
        yield from ([_moved(each, number) for each in chart] for chart in charts)


def as_yaml(objects: Iterable[Json], width: int = 10_000) -> str:
    return yaml.dump_all(objects, Dumper=_Dumper, sort_keys=False, width=width, allow_unicode=True)


def _documents(text: str) -> Iterator[Json]:
    """With our own reader, since PyYAML takes some scalars for what kubectl does not."""
    for part, line in split_stream(text):
        for document in read_part(part, line, Limits().object_bytes, Limits().depth):
            if not isinstance(document, Document):
                raise document
            yield document.value


def _component(name: str) -> Iterator[Json]:
    text = Path(__file__).with_name("chart.yaml").read_text().replace("COMPONENT", name)
    own = {"name": name, "instance": "shop", "version": "2.14.1", "managed-by": "Helm"}
    labels = {f"app.kubernetes.io/{key}": value for key, value in own.items()}
    for each in yaml.safe_load(text):
        if each["kind"] == "Namespace" and name != _COMPONENTS[0]:
            return
        place = {} if each["kind"] in CLUSTER_SCOPED else {"namespace": "shop"}
        metadata = {"name": name, **place, "labels": labels | {"helm.sh/chart": "shop-2.14.1"}}
        header = {"apiVersion": each["apiVersion"], "kind": each["kind"], "metadata": {}}
        yield header | each | {"metadata": metadata | each.get("metadata", {})}


def _moved(value: Json, number: int) -> Json:
    """What it names in a namespace moves with it."""
    kind, metadata = value["kind"], dict(value["metadata"])
    if kind not in CLUSTER_SCOPED:
        metadata.setdefault("namespace", "default")
    elif kind not in _NAMED_BY_SPEC:
        metadata["name"] += f"-{number}"
    text = json.dumps(value | {"metadata": metadata})
    moved: Json = json.loads(re.sub(r'"namespace": "[-\w]+', rf"\g<0>-{number}", text))
    return moved


class _Dumper(yaml.CSafeDumper):
    """Writes as charts do: no aliases, and a text of several lines as a block."""

    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        style = "|" if "\n" in data else '"' if data.lower() in ("y", "n") else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)
