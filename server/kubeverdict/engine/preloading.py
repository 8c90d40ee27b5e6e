"""Loads at once what the engine otherwise loads on first use, for the sake of a fast start."""

import importlib
import json
import pkgutil
from zoneinfo import ZoneInfo

from kubeverdict.engine.kinds import CLUSTER_KINDS, KINDS, Kind
from kubeverdict.engine.service import Engine
from kubeverdict.models.base import defaults_of
from kubeverdict.models.schema import models_in
from kubeverdict.v1 import service_pb2 as api
from kubeverdict.validators.common.tables import Table
from kubeverdict.validators.workloads.schedules import zone_names

_PACKAGES = (
    "admission",
    "applying",
    "cel",
    "custom",
    "decoding",
    "device_selectors",
    "engine",
    "models",
    "references",
    "scheduling",
    "validators",
)
_LIBRARIES = (
    "cryptography.hazmat.primitives.serialization",
    "cryptography.x509",
    "difflib",
    "unicodedata",
)

_zones: list[ZoneInfo] = []  # zoneinfo finds a zone in its cache for as long as it is held.


def preload() -> None:
    """Afterwards no request opens a file, which fails in a process with no descriptor left."""
    for name in _PACKAGES:
        package = importlib.import_module(f"kubeverdict.{name}")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)
    for name in _LIBRARIES:
        importlib.import_module(name)
    _zones[:] = map(ZoneInfo, zone_names())
    _compile_ahead()


def _compile_ahead() -> None:
    """What is compiled amid a large call lies scattered, and pins the pages around it for good."""
    for model in {model for kind in KINDS for model in models_in(kind.model)}:
        defaults_of(model)
    for table in list(Table.every):
        _ = table.run
    objects = [_bare(kind) for kind in KINDS if kind.api]
    cluster, engine = list(map(_bare, CLUSTER_KINDS.values())), Engine()
    engine.review(api.ReviewRequest(objects=objects, cluster=cluster, fit=True))
    engine.review(api.ReviewRequest(cluster=cluster, why=api.WhyQuestion()))


def _bare(kind: Kind) -> api.KubeObject:
    value = {"apiVersion": kind.api_version, "kind": kind.name, "metadata": {"name": "a"}}
    return api.KubeObject(manifest=json.dumps(value))
