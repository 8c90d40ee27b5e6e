"""A large check forks workers. Each test has a process of its own, since pytest's has threads."""

import json
import os
import signal
import subprocess
import sys

import pytest

from bench import charts, custom
from kubeverdict.cli.workers import cpu_limits

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux gets workers")

# The command, on a machine of any size, where any input is large. It tells of each fork.
COMMAND = """
import os, sys
cores, least, in_worker, *words = sys.argv[1:]
os.sched_getaffinity = lambda _: range(int(cores))
os.register_at_fork(
    after_in_parent=lambda: os.write(2, b"forked\\n"),
    after_in_child=lambda: exec(in_worker),
)
from kubeverdict.cli import main, workers
workers.cpu_limits = lambda root: ()
workers.LEAST_SHARE = int(least) or workers.LEAST_SHARE
sys.exit(main(words))
"""
ODD = """\
---
apiVersion: v1
kind: ConfigMap
metadata: {name: odd, name: twice}
---
apiVersion: v1
kind: ConfigMap
metadata: &metadata {name: merged}
data: {<<: *metadata, 1: yes, large: 18446744073709551615, larger: 1e30, half: 0.5, é: "\\0"}
---
apiVersion: v1
kind: [
---
{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "in-json"}}
"""


def start(folder, *words, cores=3, least=1, in_worker=""):
    return subprocess.Popen(
        [sys.executable, "-c", COMMAND, str(cores), str(least), in_worker, "check", *words],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def run(folder, *words, **machine):
    """Its forks, and all else that can be seen of it."""
    process = start(folder, *words, **machine)
    out, err = process.communicate()
    return err.count(b"forked\n"), (process.returncode, out, err.replace(b"forked\n", b""))


def resized(objects, **replicas):
    return [
        each | {"spec": each["spec"] | {"replicas": replicas[each["metadata"]["name"]]}}
        for each in objects
        if each["kind"] == "Deployment" and each["metadata"]["name"] in replicas
    ]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Three copies of a chart, whose quotas run out, with a CRD and some faults."""
    folder = tmp_path_factory.mktemp("workers")
    objects = [each for chart in charts.copies(charts.load(None), 200) for each in chart]
    for quota in (each for each in objects if each["kind"] == "ResourceQuota"):
        quota["spec"] = {"hard": {"pods": "7", "services": "3"}}
    relays = [custom.varied_relay(seed) for seed in range(20)]
    relays[-1]["spec"]["minReplicas"] = 99
    text = charts.as_yaml([*relays, *objects, custom.RELAY, custom.crd("Other", {})])
    (folder / "release.yaml").write_text(text + ODD)
    return folder


@pytest.fixture(scope="module")
def on_one_core(folder):
    forks, seen = run(folder, "release.yaml", "-o", "json", cores=1)
    assert forks == 0
    return seen


def test_the_answer_is_that_of_one_core(folder, on_one_core):
    forks, seen = run(folder, "release.yaml", "-o", "json")
    assert forks >= 4  # Two for parsing, and two for judging.
    assert seen == on_one_core
    entries = json.loads(seen[1])["objects"]
    rules = {each["rule"] for entry in entries for each in entry["violations"] + entry["warnings"]}
    assert {"admission.quota.exceeded", "decode.field.repeated", "decode.syntax"} <= rules


def test_what_a_worker_takes_and_gives_back_of_a_quota_counts(tmp_path):
    """In each namespace, `web` gets its Pods only on a second try, once `mail` has shrunk."""
    objects = [each for chart in charts.copies(charts.load(None), 200) for each in chart]
    quotas = [each for each in objects if each["kind"] == "ResourceQuota"]
    for quota in quotas:
        quota["spec"] = {"hard": {"pods": "6"}}
        quota["status"] = {"hard": {"pods": "6"}, "used": {"pods": "6"}}
    files = {
        "cluster": quotas,
        "old": resized(objects, web=1, mail=5),
        "new": resized(objects, web=2, mail=1),
    }
    for name, content in files.items():
        (tmp_path / name).write_text(charts.as_yaml(content))
    words = "new", "--old", "old", "--cluster", "cluster"
    forks, seen = run(tmp_path, *words)
    assert forks
    assert seen == run(tmp_path, *words, cores=1)[1]
    assert b"admission.quota" not in seen[1]


def test_a_chart_is_too_small_for_workers(folder):
    assert run(folder, "release.yaml", least=0)[0] == 0


def test_the_share_of_a_worker_that_dies_is_done_all_the_same(folder, on_one_core):
    dying = "os.kill(os.getpid(), 9)"
    assert run(folder, "release.yaml", "-o", "json", in_worker=dying)[1] == on_one_core


def test_an_interrupt_ends_the_workers_too(folder):
    process = start(folder, "release.yaml", cores=2, in_worker="import time; time.sleep(600)")
    assert process.stderr.readline() == b"forked\n"
    os.killpg(process.pid, signal.SIGINT)
    # A worker that lived on would hold the pipes open.
    assert (process.communicate(timeout=60), process.returncode) == ((b"", b""), 130)


def test_a_worker_ends_after_a_command_that_was_killed(folder):
    process = start(folder, "release.yaml", in_worker="os.kill(os.getpgrp(), 9)", cores=2)
    assert process.communicate(timeout=60)[1].replace(b"forked\n", b"") == b""
    assert process.returncode == -signal.SIGKILL


@pytest.mark.parametrize(
    ("cgroup", "files", "limits"),
    [
        ("0::/", {"cpu.max": "max 100000"}, []),
        ("0::/", {"cpu.max": "150000 100000"}, [2]),
        ("0::/ci/job", {"ci/job/cpu.max": "max 100000", "ci/cpu.max": "50000 100000"}, [1]),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, []),
        (
            "4:memory:/docker/a\n3:cpu,cpuacct:/docker/a",
            {"cpu,cpuacct/cpu.cfs_quota_us": "400000", "cpu,cpuacct/cpu.cfs_period_us": "100000"},
            [4],
        ),
    ],
)
def test_the_cpu_limits_of_a_container(tmp_path, cgroup, files, limits):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {"proc/self/cgroup": cgroup, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert list(cpu_limits(tmp_path)) == limits
