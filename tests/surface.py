"""What the product offers to other programs, as one line for each thing.

It is gathered as a user would see it, so that moving private code changes no line.
`python -m tests.surface` adds the new lines to released_surface.txt, and never removes one.
"""

import inspect
import json
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import typing
from importlib import import_module
from pathlib import Path

import grpc

from kubeverdict import client, findings, validators
from kubeverdict.v1.placement_pb2 import Placement
from tests.scheduling.allocation import objects as devices
from tests.scheduling.clusters import node, pod, workload
from tests.server.calls import claim
from tests.server.running import PATIENCE, RunningServer, environment

LIST = Path(__file__).with_name("released_surface.txt")
COMMAND = Path(sys.executable).with_name("kubeverdict")

# Between them, these fill every list in the JSON output.
FILES = {
    "valid.json": claim(),
    "invalid.json": claim(-1),
    "unknown_field.json": claim() | {"colour": "red"},
    "package.json": {"name": "no manifest"},
    "pod.json": {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "web"},
        "spec": {"containers": [{"name": "a", "image": "a"}], "nodeSelector": {"disk": "ssd"}},
        "colour": "red",
    },
    "invalid_pod.json": {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "-"}},
    "job.json": workload("Job", needs={"cpu": "3"}, own={"parallelism": 2}),
    "rollout.json": workload() | {"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout"},
    "gang.json": workload("Job", own={"scheduling": {"schedulingPolicy": {"basic": {}}}}),
    "cluster.json": {"kind": "List", "items": [node("a"), node("b", has={"cpu": "1"})]},
    "empty.json": {"apiVersion": "v1", "kind": "List", "items": []},
    "pending.json": pod(needs={"cpu": "9"}),
    "claim.json": devices.claim(devices.request()),
    "devices.json": {
        "kind": "List",
        "items": [devices.device_class(), devices.slice_("a", devices.gpus(1))],
    },
    "nodes.json": {
        "apiVersion": "v1",
        "kind": "List",
        "items": [
            {"apiVersion": "v1", "kind": "Node", "metadata": {"name": x, "labels": {"disk": x}}}
            for x in ("ssd", "hdd")
        ],
    },
}


def listed():
    return LIST.read_text().splitlines()


def offered():
    with tempfile.TemporaryDirectory() as folder, socket.socket() as unused:
        for name, content in FILES.items():
            Path(folder, name).write_text(json.dumps(content))
        # Bound and not listening: no server can take this port, and no caller is answered on it.
        unused.bind(("127.0.0.1", 0))
        dead_port = f"127.0.0.1:{unused.getsockname()[1]}"
        return {
            *flags(),
            *variables(dead_port),
            *exit_codes(folder, dead_port),
            *json_keys(folder),
            *rules(),
            *metrics(),
            *python_names(),
            *proto_modules(),
        }


def run(words, *, env=None, **options):
    return subprocess.run(
        [COMMAND, *words.split()],
        env=environment({"NO_COLOR": "1"} | (env or {})),
        text=True,
        timeout=PATIENCE,
        **{"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL} | options,
    )


def flags():
    commands = re.findall(r"^    (\w+)  ", run("--help").stdout, re.MULTILINE)
    for command in ["", *commands]:
        for flag in flags_of(command):
            yield " ".join(f"flag kubeverdict {command} {flag}".split())


def flags_of(command):
    headings = re.findall(r"^  (-.*?)(?:  |$)", run(f"{command} --help").stdout, re.MULTILINE)
    return [flag for heading in headings for flag in re.findall(r"(?<!\S)-[\w-]+", heading)]


def variables(dead_port):
    """A variable exists if a wrong value in it is refused (2) before the server fails to bind."""
    for flag in set(flags_of("serve")) - {"-h", "--help", "--help-all"}:
        name = "KUBEVERDICT_" + flag.removeprefix("--").replace("-", "_").upper()
        port_flag = "--metrics-listen" if flag == "--listen" else "--listen"
        if run(f"serve {port_flag} {dead_port}", env={name: "?"}).returncode == 2:
            yield f"variable {name}"


def exit_codes(folder, dead_port):
    lenient = "unknown_field.json --field-validation warn"
    situations = {
        "check, all valid": "check valid.json",
        "check, a warning": f"check {lenient}",
        "check, a warning with --fail-on-warnings": f"check {lenient} --fail-on-warnings",
        "check, an invalid object": "check invalid.json",
        "check, an unknown flag": "check valid.json --no-such-flag",
        "check, an unreadable path beside an invalid object": "check invalid.json missing.json",
        "check, no answer from the server": f"check valid.json --server {dead_port} --timeout 0.1",
        "fit, everything fits": "fit job.json --cluster cluster.json --replicas 1",
        "fit, something does not": "fit job.json --cluster cluster.json",
        "fit, a fault in --cluster": "fit job.json --cluster valid.json",
        "why, nothing is stuck": "why --cluster cluster.json",
        "why, something is": "why --cluster cluster.json --cluster pending.json",
        "rank, a valid object": "rank pod.json --nodes nodes.json --field-validation ignore",
        "rank, an invalid object": "rank invalid_pod.json --nodes nodes.json",
        "rank, a fault in --nodes": "rank pod.json --nodes valid.json",
        "rules, an unknown rule": "rules no.such.rule",
        "serve, a wrong setting": "serve --threads 0",
        "serve, a taken port": f"serve --listen {dead_port}",
    }
    codes = {name: run(words, cwd=folder).returncode for name, words in situations.items()}
    codes["check, the reader of the output has gone"] = _exit_code_without_reader(folder)
    codes["check, interrupted"] = _exit_code_when_interrupted()
    with RunningServer() as server:
        server.process.terminate()
        codes["serve, after SIGTERM"] = server.wait()
    return [f"exit {name}: {code}" for name, code in codes.items()]


def _exit_code_without_reader(folder):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as output:
        return run("check valid.json", cwd=folder, stdout=output).returncode


def _exit_code_when_interrupted():
    with subprocess.Popen(
        [COMMAND, "check", "-"],
        stdin=subprocess.PIPE,
        bufsize=0,
        # A shell's background job would pass on that it ignores the signal.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(b"\n" * 2**20)  # More than a pipe holds, so the command has started.
        process.send_signal(signal.SIGINT)
    return process.returncode


def json_keys(folder):
    for words in (
        "check . missing.json --field-validation warn",
        "check valid.json --old empty.json",
        "fit job.json invalid_pod.json claim.json --cluster cluster.json --cluster devices.json"
        " --alone",
        "fit gang.json --cluster cluster.json"
        " --kubernetes-version 1.37 --feature-gates WorkloadWithJob=true",
        "why pod/new --cluster cluster.json --cluster pending.json",
        "rank pod.json --nodes nodes.json --field-validation warn",
        "rank invalid_pod.json --nodes nodes.json",
        "rules",
        "versions",
    ):
        output = json.loads(run(f"{words} --output json", cwd=folder).stdout)
        yield from (f"json {words.split()[0]} {key}" for key in keys_in(output))


def keys_in(value, path=""):
    """The path and the type of everything in a JSON value."""
    if path:
        yield f"{path} {type(value).__name__}"
    if isinstance(value, dict):
        for key, member in value.items():
            yield from keys_in(member, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from keys_in(item, f"{path}[]")


def rules():
    for rule in json.loads(run("rules --output json").stdout)["rules"]:
        yield f"rule {rule['id']} {rule['reason']}"


def metrics():
    with RunningServer() as server, client.Client(server.address, timeout=PATIENCE) as caller:
        # Series of rejections and warnings appear with their first count.
        caller.validate(FILES["unknown_field.json"] | claim(-1), field_validation="warn")
        samples = server.samples()
    for sample in samples:
        if not sample.name.startswith("process_"):  # prometheus-client's own, and only on Linux.
            yield f"metric {sample.name}{{{','.join(sorted(sample.labels))}}}"


def python_names():
    for module in (client, validators, findings):
        yield from (f"python {module.__name__}.{name}" for name in module.__all__)
    for module in (client, validators):
        for name in module.__all__:
            value = getattr(module, name)
            if inspect.isclass(value) or inspect.isfunction(value):
                yield from calls_of(f"python {module.__name__}.{name}", value)

    with client.Client("unix:never-called") as caller:
        error = client.CallError(grpc.StatusCode.INTERNAL, "")
        for instance in (caller, error, client.TLS(), client.Update({}, {})):
            yield from _members_of(instance)

    # Of these two classes, only what docs/api.md names is public.
    violation = validators.validate_placement(Placement(spread=[{}]))[0]
    for instance, names in (violation, "rule field message"), (violation.rule, "id reason summary"):
        owner = f"python kubeverdict.findings.{type(instance).__name__}"
        yield from (f"{owner}.{name}" for name in names.split() if hasattr(instance, name))


def _members_of(instance):
    for name in set(dir(instance)) - set(dir(Exception)):
        path = f"python kubeverdict.client.{type(instance).__name__}.{name}"
        if name in ("__enter__", "__exit__"):
            yield path
        elif not name.startswith("_"):
            member = getattr(instance, name)
            yield from calls_of(path, member) if inspect.ismethod(member) else [path]


def calls_of(name, function):
    """The ways to call it. A new optional parameter adds lines; any breaking change loses one."""
    parameters = inspect.signature(function).parameters.values()
    positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    needed = [f"{p.name}=" for p in parameters if p.kind is p.KEYWORD_ONLY and p.default is p.empty]
    for count in range(sum(p.default is p.empty for p in positional), len(positional) + 1):
        yield f"{name}({', '.join([p.name for p in positional[:count]] + needed)})"
    for p in parameters:
        if p.kind is p.VAR_KEYWORD:
            (keywords,) = typing.get_args(typing.get_type_hints(function)[p.name])
            yield from (f"{name}(..., {keyword}=)" for keyword in keywords.__annotations__)
        elif p.default is not p.empty:
            yield f"{name}(..., {p.name}={'' if p.default is None else repr(p.default)})"


def proto_modules():
    """What is in them is held by `buf breaking`."""
    for package in map(import_module, ["kubeverdict.v1", "kubeverdict.k8s"]):
        for folder in package.__path__:
            for proto in Path(folder).rglob("*.proto"):
                parts = proto.relative_to(folder).with_suffix("").parts
                module = import_module(f"{package.__name__}.{'.'.join(parts)}_pb2")
                yield f"module {module.__name__}"
                if module.DESCRIPTOR.services_by_name:
                    yield f"module {import_module(f'{module.__name__}_grpc').__name__}"


if __name__ == "__main__":
    old = set(listed())
    new = offered() - old
    LIST.write_text("".join(f"{line}\n" for line in sorted(old | new)))
    print(*sorted(new), f"Added {len(new)} lines to {LIST.name}", sep="\n")
