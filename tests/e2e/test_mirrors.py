"""The mirrors have the names, numbers, types and pointers of the Go structs in k8s.io/api.

The version is the one in tests/go/go.mod, or K8S_API_VERSION, such as v0.32.13.
"""

import json
import os
import shutil
import subprocess

import pytest
from google.protobuf.descriptor_pb2 import FieldDescriptorProto

from kubeverdict.v1 import service_pb2 as api
from tests.support import ROOT

MODULE = ROOT / "tests/go"
OTHER_VERSION = os.environ.get("K8S_API_VERSION")
# The newest k8s.io/api needs a newer Go than many machines have; the go command fetches this one.
GO_ENV = os.environ | {"GOTOOLCHAIN": "go1.27.3"}

# The Go structs that a manifest writes as one value.
SCALARS = {
    "Quantity": "StringValue",
    "Time": "Timestamp",
    "RawExtension": "BytesValue",
    "FieldsV1": "BytesValue",
    "IntOrString": "IntOrString",
}
# The mirrors that hold only what scheduling reads.
PARTIAL = {"Namespace", "Node", "NodeSpec", "NodeStatus"}
# Where one field of a mirror cannot agree with every Go struct that it stands for.
DEPARTURES = {
    "AllocatedDeviceStatus.data": {"label": "optional"},  # No pointer in 1.32.
    "Counter.value": {"label": ""},  # A pointer in CounterRequirement.
    "Counter.consumptionPolicy": {"number": 102},  # Go gives both of these the number 2.
    "Counter.valueFrom": {"number": 103},
}
# What an older version has, and the newest does not.
REMOVED = [
    "BasicDevice.nodeAllocatableResourceMappings",
    "Device.nodeAllocatableResourceMappings",
    "DeviceTaintSelector.deviceClassName",
    "DeviceTaintSelector.selectors",
    "PodSpec.workloadRef",
    "PodStatus.nodeAllocatableResourceClaimStatuses",
    "PodStatus.volumeHealth",
]
# Fragments, and the kinds that left k8s.io/api before 1.32.
NOT_KINDS = [
    "affinity",
    "node_affinity",
    "node_selector",
    "placement",
    "pod_scheduling_v1alpha1",
    "pod_spec",
    "pod_template_spec",
    "resource_claim_template_v1alpha1",
    "resource_claim_v1alpha1",
    "resource_class_v1alpha1",
]

newest_only = pytest.mark.skipif(bool(OTHER_VERSION), reason="holds for the newest version")


def go(command, folder):
    done = subprocess.run(
        ["go", *command.split()],
        cwd=folder,
        env=GO_ENV,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, f"go {command}:\n{done.stderr}"
    return done.stdout


def module_for(version, folder):
    shutil.copytree(MODULE / "fields", folder / "fields")
    for file in folder.glob("fields/since_1_*.go"):
        if int(file.stem.removeprefix("since_1_")) > int(version.split(".")[1]):
            file.unlink()
    for command in ("mod init fields", f"get k8s.io/api@{version}", "mod tidy"):
        go(command, folder)
    return folder


@pytest.fixture(scope="module")
def upstream(tmp_path_factory):
    module = module_for(OTHER_VERSION, tmp_path_factory.mktemp("go")) if OTHER_VERSION else MODULE
    return json.loads(go("run ./fields", module))


@pytest.fixture(scope="module")
def forms(upstream):
    """Each typed form, with the name of its Go struct if this version has one."""
    structs = {}
    for form in api.KubeObject.DESCRIPTOR.fields:
        if form.number >= 10:
            suffix = form.name.rpartition("_")[2]
            version = suffix if suffix.startswith("v1") else "v1"
            structs[form] = upstream["kinds"].get(f"{version} {form.message_type.name}")
    return structs


@pytest.fixture(scope="module")
def pairs(upstream, forms):
    """Each mirror, with the fields of a Go struct that it stands for, at every depth."""
    found = {}

    def visit(mirror, struct):
        if (mirror, struct) in found:
            return
        found[mirror, struct] = upstream["structs"][struct]
        for member in upstream["structs"][struct]:
            field = field_named(mirror, member["name"])
            if field and type_in_go(member) == type_in_mirror(field) == "message":
                visit(value_of(field).message_type, member["type"])

    for form, struct in forms.items():
        if struct:
            visit(form.message_type, struct)
    return [(mirror, members) for (mirror, _), members in found.items()]


def field_named(mirror, name):
    return next((field for field in mirror.fields if field.json_name == name), None)


def value_of(field):
    inner = field.message_type
    return inner.fields_by_name["value"] if inner and inner.GetOptions().map_entry else field


def type_in_go(member):
    package, _, name = member["type"].rpartition(".")
    return SCALARS.get(name, "message") if package else name


def type_in_mirror(field):
    value = value_of(field)
    if value.message_type and value.message_type.name in SCALARS.values():
        return value.message_type.name
    return FieldDescriptorProto.Type.Name(value.type).removeprefix("TYPE_").lower()


def label_of(field):
    if value_of(field) is not field:
        return "map"
    if field.is_repeated:
        return "packed" if field.is_packed else "repeated"
    return "optional" if field.containing_oneof else ""


def expected_of(mirror, member):
    member = member | DEPARTURES.get(f"{mirror.name}.{member['name']}", {})
    return member["number"], member["label"], type_in_go(member)


def test_every_field_of_go_is_mirrored(pairs):
    in_go, in_mirrors = set(), set()
    for mirror, members in pairs:
        for member in members:
            place = (mirror.full_name, member["name"])
            field = field_named(mirror, member["name"])
            if field:
                in_mirrors.add((*place, field.number, label_of(field), type_in_mirror(field)))
            if field or mirror.name not in PARTIAL:
                in_go.add((*place, *expected_of(mirror, member)))
    assert in_go
    assert in_mirrors == in_go


@newest_only
def test_mirrors_add_only_what_older_versions_had(pairs):
    mirrored = {(mirror, field.json_name) for mirror, _ in pairs for field in mirror.fields}
    in_go = {(mirror, member["name"]) for mirror, members in pairs for member in members}
    assert sorted(f"{mirror.name}.{name}" for mirror, name in mirrored - in_go) == REMOVED


@newest_only
def test_every_kind_is_compared(forms):
    assert sorted(form.name for form, struct in forms.items() if not struct) == NOT_KINDS
