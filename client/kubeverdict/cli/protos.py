"""`kubeverdict protos FOLDER`."""

import json
from argparse import Namespace
from pathlib import Path

from kubeverdict.cli import exits
from kubeverdict.v1 import service_pb2

# `go run` fetches the plugins, so the module needs no tools of its own.
_BUF_TEMPLATE = """\
version: v2
inputs:
  - directory: {folder}
managed:
  enabled: true
  override:
    - file_option: go_package_prefix
      value: {prefix}
plugins:
  - local: [go, run, google.golang.org/protobuf/cmd/protoc-gen-go@v1.36.12]
    out: gen
    opt: paths=source_relative
  - local: [go, run, google.golang.org/grpc/cmd/protoc-gen-go-grpc@v1.6.2]
    out: gen
    opt: paths=source_relative
"""


def run(arguments: Namespace) -> int:
    root, folder = Path(service_pb2.__file__).parents[2], Path(arguments.folder)
    files = {
        folder / proto.relative_to(root): proto.read_bytes()
        for proto in root.glob("kubeverdict/**/*.proto")
    }
    if module := arguments.go_module:
        values = {"folder": json.dumps(str(folder)), "prefix": json.dumps(f"{module}/gen")}
        files[folder / "buf.gen.yaml"] = _BUF_TEMPLATE.format_map(values).encode()
    for path, content in files.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        except OSError as error:
            raise exits.UsageError(f"cannot write {path}: {error.strerror}") from None
    return exits.OK
