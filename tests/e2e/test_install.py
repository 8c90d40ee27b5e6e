"""The command works once it is installed, far from the checkout. Needs git and a package index."""

import os
import re
import shutil
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement

from tests.server.running import environment
from tests.support import ROOT

EXAMPLES = ROOT / "examples"
LEANING_ON_LIBRARIES = [
    "tests/cel/test_runtime.py",
    "tests/client/test_replicas.py",
    "tests/decoding",
    "tests/engine/test_verdicts.py",
    "tests/server/test_calls.py",
    "tests/server/test_fairness.py",
    "tests/server/test_memory.py",
    "tests/server/test_transport.py",
]
GIT = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]


def run(*command, cwd, code=0, **variables):
    # Nothing may lead back to the checkout, or to its repository.
    env = {k: v for k, v in os.environ.items() if k != "PYTHONPATH" and not k.startswith("GIT_")}
    ended = subprocess.run(command, cwd=cwd, env=env | variables, capture_output=True, text=True)
    assert ended.returncode == code, ended.stdout + ended.stderr
    return ended.stdout


def commit_all(folder):
    run(*GIT, "init", cwd=folder)
    run(*GIT, "add", ".", cwd=folder)
    run(*GIT, "commit", "--no-gpg-sign", "--no-verify", "--message", "Start", cwd=folder)


def without_a_compiler(folder):
    """The variables for pip: git is the only program in reach, and no dependency may be built."""
    (programs := folder / "programs").mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    return {"PATH": str(programs), "PIP_ONLY_BINARY": ":all:", "CC": "no-compiler"}


def install(folder, *requirements):
    """Into a new environment, whose bin folder is returned."""
    run(sys.executable, "-m", "venv", "venv", cwd=folder)
    run(folder / "venv/bin/pip", "install", *requirements, cwd=folder, **without_a_compiler(folder))
    return folder / "venv/bin"


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a repository of its own, without the stubs that a build makes."""
    folder = tmp_path_factory.mktemp("repository")
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in names.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    commit_all(folder)
    return folder


def protos_in(folder):
    return {file.relative_to(folder): file.read_text() for file in folder.rglob("*.proto")}


def oldest_dependencies():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    return {
        each.name: f"{each.name}=={bound.version}"
        for each in map(Requirement, project["dependencies"])
        if not each.marker or each.marker.evaluate()
        for bound in each.specifier
        if bound.operator == ">="
    }.values()


def assert_works(command, folder):
    def check(*words, code=0):
        return run(command, "check", *words, cwd=folder, code=code)

    assert check(EXAMPLES / "claim.yaml") == "1 valid, 0 invalid, 0 skipped, as Kubernetes 1.34\n"

    def fit(*words):
        return run(
            command,
            "fit",
            EXAMPLES / "training.yaml",
            "--cluster",
            EXAMPLES / "cluster.yaml",
            *words,
            cwd=folder,
            code=1,
        )

    def why(*words):
        return run(command, "why", "--cluster", EXAMPLES / "stuck.yaml", *words, cwd=folder, code=1)

    assert "example.com/gpu" in fit()
    assert "Deployment shop/api: 1 of 2 Pods Pending" in why()
    run(command, "protos", "written", cwd=folder)
    assert protos_in(folder / "written") == protos_in(ROOT / "proto")
    assert "request.count.positive" in run(command, "rules", cwd=folder)
    server = subprocess.Popen(
        [command, "serve"],
        cwd=folder,
        env=environment({"PYTHONPATH": ""}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    with server:
        try:
            listening = next(line for line in server.stdout if "listening" in line)
            address = re.search(r"grpc=(\S+)", listening)[1]
            assert check(EXAMPLES, "--server", address, code=1) == check(EXAMPLES, code=1)
            assert fit("--server", address) == fit()
            assert why("--server", address) == why()
        finally:
            server.terminate()
    assert server.returncode == 0


def test_from_a_wheel_with_the_oldest_dependencies(repository, tmp_path):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", repository, cwd=tmp_path)
    [wheel] = tmp_path.glob("*.whl")
    programs = install(tmp_path, f"{wheel}[test]", *oldest_dependencies())
    assert_works(programs / "kubeverdict", tmp_path)
    # The tests that lean hardest on the libraries. They import the wheel, not the sources beside.
    run(programs / "pytest", "-q", *LEANING_ON_LIBRARIES, cwd=repository)


def test_from_a_git_url_with_the_newest(repository, tmp_path):
    assert_works(install(tmp_path, f"git+{repository.as_uri()}") / "kubeverdict", tmp_path)


def test_as_a_pre_commit_hook(repository, tmp_path):
    pre_commit = install(tmp_path, "pre-commit") / "pre-commit"
    revision = run("git", "rev-parse", "HEAD", cwd=repository).strip()
    project = tmp_path / "project"
    project.mkdir()
    (project / ".pre-commit-config.yaml").write_text(
        f"repos: [{{repo: '{repository}', rev: '{revision}', hooks: [{{id: kubeverdict}}]}}]\n"
    )
    (project / "values.yaml").write_text("replicas: 2\n")
    shutil.copy(EXAMPLES / "claim.yaml", project)
    shutil.copy(EXAMPLES / "claim-invalid.yaml", project)
    commit_all(project)

    def hook(*words, code):
        home = str(tmp_path / "cache")
        return run(pre_commit, "run", *words, cwd=project, code=code, PRE_COMMIT_HOME=home)

    assert "Passed" in hook("--files", "claim.yaml", "values.yaml", code=0)
    assert "Passed" in hook("--files", "values.yaml", code=0)
    assert "claim-invalid.yaml:13:11: error: " in hook("--all-files", code=1)
