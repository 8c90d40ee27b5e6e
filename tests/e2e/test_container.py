"""The image and compose.yaml, as far as they can be tried without a container engine."""

import json
import os
import re
import shlex
import shutil
import socket
import stat
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from string import Template

import grpc
import pytest
import yaml

from kubeverdict.server.settings import FLAGS, variable_name
from kubeverdict.v1 import service_pb2 as api
from kubeverdict.v1.service_pb2_grpc import ValidationServiceStub
from tests.server.certificates import Authority
from tests.server.running import PATIENCE, ROOT, eventually


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == 0, f"{command}:\n{done.stdout}{done.stderr}"
    return done.stdout


def significant_lines(file):
    lines = (line for line in (ROOT / file).read_text().splitlines() if line.strip())
    return [line for line in lines if not line.lstrip().startswith("#")]


def instructions():
    joined = "\n".join(significant_lines("Dockerfile")).replace("\\\n", "")
    return [line.split(maxsplit=1) for line in joined.splitlines()]


def build_context():
    """The files that Docker would send. The last pattern to match a file or a parent decides."""
    wildcards = {r"\*\*/": "(.*/)?", r"\*": "[^/]*"}
    patterns = []
    for line in significant_lines(".dockerignore"):
        pattern = re.escape(line.removeprefix("!"))
        pattern = re.sub(r"\\\*\\\*/|\\\*", lambda match: wildcards[match[0]], pattern)
        patterns.append((re.compile(pattern + "(/.*)?"), line.startswith("!")))
    for folder, _, names in os.walk(ROOT):
        for name in names:
            file = Path(folder, name).relative_to(ROOT)
            decisions = [kept for pattern, kept in patterns if pattern.fullmatch(file.as_posix())]
            if not decisions or decisions[-1]:
                yield file


class Image:
    """The Dockerfile, replayed with a folder for its root and this Python for its base image."""

    def __init__(self, folder):
        self.root = folder / "root"
        self._folder = folder
        self._base = folder / "base"
        self._base.mkdir()
        (self._base / "python").symlink_to(Path(sys.executable).resolve())
        self._stage = None
        for file in build_context():
            (folder / "context" / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / file, folder / "context" / file)
        for instruction, rest in instructions():
            self._apply(instruction, rest)

    def _apply(self, instruction, rest):
        # Absolute paths move under the root.
        moved = re.sub(r"(?<![^\s=])/", f"{self.root}/", rest)
        match instruction, shlex.split(moved):
            case "FROM", [base, *alias]:
                assert base.startswith("python:")
                self._begin_stage(alias[-1] if alias else None)
            case "WORKDIR", [path]:
                self.workdir /= path
                self.workdir.mkdir(parents=True, exist_ok=True)
            case "COPY", [flag, source, target] if flag.startswith("--from="):
                stage = self._folder / "stages" / flag.removeprefix("--from=")
                source = stage / Path(source).relative_to(self.root)
                shutil.copytree(source, self.workdir / target, symlinks=True)
            case "COPY", [source, target]:
                source = self._folder / "context" / source
                shutil.copytree(source, self.workdir / target, dirs_exist_ok=True)
            case "ENV", pairs:
                self.env |= dict(Template(p).substitute(self.env).split("=", 1) for p in pairs)
            case "RUN", _:
                # pip needs this machine's settings to reach its index.
                inherited = {k: v for k, v in os.environ.items() if not k.startswith("PYTHON")}
                env = inherited | self.env
                run("/bin/sh", "-c", moved, cwd=self.workdir, env=env, umask=0o022)
            case "USER" | "EXPOSE" | "HEALTHCHECK" | "ENTRYPOINT" | "CMD", _:
                self.config[instruction] = rest
            case _:
                pytest.fail(f"the replay does not know {instruction} {rest}")

    def _begin_stage(self, name):
        # Every stage is built in the same place, since a venv records its own path.
        if self._stage:
            shutil.move(self.root, self._folder / "stages" / self._stage)
        self.root.mkdir()
        self._stage, self.workdir, self.config = name, self.root, {}
        self.env = {"PATH": str(self._base)}

    def files(self):
        return {path: path.lstat().st_mtime_ns for path in self.root.rglob("*")}


class Container:
    """The image's own command and variables, but on loopback."""

    def __init__(self, image, env):
        self._image = image
        with (
            socket.create_server(("127.0.0.1", 0)) as a,
            socket.create_server(("127.0.0.1", 0)) as b,
        ):
            self.address, metrics = (f"127.0.0.1:{held.getsockname()[1]}" for held in (a, b))
        self._env = image.env | {
            "KUBEVERDICT_LISTEN": self.address,
            "KUBEVERDICT_METRICS_LISTEN": metrics,
            # Whatever the server writes must land where the test looks.
            "HOME": str(image.root),
            "TMPDIR": str(image.root),
            **env,
        }
        command = json.loads(image.config["ENTRYPOINT"]) + json.loads(image.config["CMD"])
        self.process = subprocess.Popen(command, cwd=image.workdir, env=self._env)

    def health(self):
        """The exit code of the health check: 0 is healthy and 1 is not."""
        check = self._image.config["HEALTHCHECK"].partition("CMD ")[2]
        return subprocess.run(
            check, shell=True, env=self._env, capture_output=True, timeout=PATIENCE
        ).returncode

    def validate(self, channel):
        manifest = (ROOT / "examples/claim.yaml").read_text()
        request = api.ValidateRequest(object={"manifest": manifest})
        with channel:
            return ValidationServiceStub(channel).Validate(request, timeout=PATIENCE).verdict

    def stop(self):
        self.process.terminate()
        return self.process.wait(PATIENCE)


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    return Image(tmp_path_factory.mktemp("image"))


@pytest.fixture
def start(image):
    def start(**env):
        container = Container(image, env)
        stack.enter_context(container.process)
        stack.callback(container.process.kill)
        eventually(lambda: container.process.poll() is not None or container.health() == 0)
        assert container.process.poll() is None, "the server did not start"
        return container

    with ExitStack() as stack:
        yield start


def test_the_build_context_has_sources_only():
    files = [file.as_posix() for file in build_context()]
    assert "proto/kubeverdict/v1/service.proto" in files
    unwanted = re.compile(r"^\.|^tests/|examples/|_pb2|__pycache__")
    assert not [file for file in files if unwanted.search(file)]


def test_the_image_serves_and_stops_without_writing_a_file(image, start):
    before = image.files()
    container = start(KUBEVERDICT_SHUTDOWN_DELAY="0")
    verdict = container.validate(grpc.insecure_channel(container.address))
    assert verdict.outcome == api.OUTCOME_VALID
    assert container.stop() == 0
    assert container.health() == 1
    assert image.files() == before


def test_the_health_check_fails_while_the_server_drains(start):
    container = start(KUBEVERDICT_SHUTDOWN_DELAY="1h")
    container.process.terminate()
    eventually(lambda: container.health() == 1)
    assert container.process.poll() is None


def test_the_health_check_passes_under_mutual_tls(start, tmp_path):
    authority = Authority(tmp_path)
    identity = authority.issue()
    container = start(
        KUBEVERDICT_TLS_CERT=str(identity.cert),
        KUBEVERDICT_TLS_KEY=str(identity.key),
        KUBEVERDICT_TLS_CLIENT_CA=str(authority.cert),
    )
    pems = (file.read_bytes() for file in (authority.cert, identity.key, identity.cert))
    channel = grpc.secure_channel(container.address, grpc.ssl_channel_credentials(*pems))
    assert container.validate(channel).outcome == api.OUTCOME_VALID


def test_the_image_runs_as_a_numeric_user_who_can_read_its_files(image):
    assert re.fullmatch(r"[1-9]\d*:[1-9]\d*", image.config["USER"])
    assert [path for path in image.files() if not path.stat().st_mode & stat.S_IROTH] == []


def test_the_image_leaves_the_build_tools_behind(image):
    assert not {path.name for path in image.files()} & {"pip", "grpc_tools", "hatch_build.py"}


def test_the_image_has_exactly_the_pinned_libraries(image):
    def normal(name, version):
        return name.lower().replace("-", "_"), version

    found = {normal(*each.stem.split("-")) for each in image.root.rglob("*.dist-info")}
    pinned = {normal(*line.split("==")) for line in significant_lines("constraints.txt")}
    assert {each for each in found if each[0] != "kubeverdict"} == pinned


def test_the_image_listens_on_the_ports_that_it_exposes(image):
    listening = [FLAGS[n].read(image.env[variable_name(n)]) for n in ("listen", "metrics_listen")]
    assert listening == [("0.0.0.0", int(port)) for port in image.config["EXPOSE"].split()]


@pytest.fixture(scope="module")
def services():
    return json.loads(run("docker-compose", "config", "--format=json", cwd=ROOT))["services"]


def mounts(service):
    return {PurePosixPath(each["target"]): Path(each["source"]) for each in service["volumes"]}


def ports(service):
    return [port["target"] for port in service["ports"]]


def test_compose_publishes_on_loopback_only(services):
    published = [port for service in services.values() for port in service["ports"]]
    assert {port["host_ip"] for port in published} == {"127.0.0.1"}
    assert ports(services["kubeverdict"]) == list(map(int, dict(instructions())["EXPOSE"].split()))


@pytest.mark.parametrize("name", ["prometheus", "grafana"])
def test_compose_pins_its_images_and_mounts_files_that_exist(services, name):
    assert re.search(r":v?\d+\.\d+\.\d+$", services[name]["image"])
    assert all(source.is_file() for source in mounts(services[name]).values())


def test_compose_waits_for_the_drain(services):
    seconds = FLAGS["drain_timeout"].read
    needed = seconds(FLAGS["shutdown_delay"].default) + seconds(FLAGS["drain_timeout"].default)
    assert seconds(services["kubeverdict"]["stop_grace_period"]) > needed


def test_prometheus_finds_the_server_and_the_alerts(services, tmp_path):
    for target, source in mounts(services["prometheus"]).items():
        shutil.copy(source, tmp_path / target.relative_to("/etc/prometheus"))
    assert "1 rule files found" in run("promtool", "check", "config", tmp_path / "prometheus.yml")
    [job] = yaml.safe_load((tmp_path / "prometheus.yml").read_text())["scrape_configs"]
    metrics_port = ports(services["kubeverdict"])[1]
    assert job["static_configs"] == [{"targets": [f"kubeverdict:{metrics_port}"]}]


def test_grafana_finds_prometheus_and_the_dashboard(services):
    files = mounts(services["grafana"])
    folders = {str(target.parent): yaml.safe_load(files[target].read_text()) for target in files}
    [source] = folders["/etc/grafana/provisioning/datasources"]["datasources"]
    assert source["url"] == f"http://prometheus:{ports(services['prometheus'])[0]}"
    [provider] = folders["/etc/grafana/provisioning/dashboards"]["providers"]
    assert folders[provider["options"]["path"]]["panels"]
    home = services["grafana"]["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"]
    assert PurePosixPath(home) in files
