"""Generates the protobuf and gRPC stubs whenever the package is built or installed."""

from importlib import resources
from pathlib import Path
from typing import Any

from grpc_tools import protoc
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class GenerateStubs(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root, "proto")
        _compile(root, sorted(root.rglob("*.proto")), "python", "mypy")
        _compile(root, [root / "kubeverdict/v1/service.proto"], "grpc_python", "mypy_grpc")


def _compile(root: Path, files: list[Path], *plugins: str) -> None:
    includes = [f"-I{root}", f"-I{resources.files('grpc_tools') / '_proto'}"]
    outputs = [f"--{plugin}_out={root}" for plugin in plugins]
    if protoc.main(["protoc", *includes, *outputs, *map(str, files)]):
        raise RuntimeError("protoc failed; its errors are above")
