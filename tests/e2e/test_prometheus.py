"""The alerts and the dashboard, with a real Prometheus that scrapes a real server."""

import json
import re
import shutil
import subprocess
import urllib.parse
import urllib.request

import pytest
import yaml

from kubeverdict.v1 import service_pb2 as api
from tests.server.running import PATIENCE, ROOT, RunningServer, eventually
from tests.support import kube_object

FOLDER = ROOT / "deploy/prometheus"
[GROUP] = yaml.safe_load((FOLDER / "alerts.yml").read_text())["groups"]
ALERTS = {rule["alert"]: rule["expr"] for rule in GROUP["rules"]}
PANELS = json.loads((ROOT / "deploy/grafana/dashboard.json").read_text())["panels"]
QUERIES = {
    f"{panel['title']} {target['refId']}": target["expr"]
    for panel in PANELS
    for target in panel["targets"]
}
REJECTED = """
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: trainer}
spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu, count: -1}}]}}
"""
MANIFESTS = [REJECTED, (ROOT / "examples/deployment.yaml").read_text()]
HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Prometheus:
    def __init__(self, address):
        self._address = address

    def get(self, path, **parameters):
        url = f"http://{self._address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        with HTTP.open(url, timeout=PATIENCE) as reply:
            return json.load(reply)["data"]

    def query(self, expression):
        """Each series as its labels and its value. NaN draws nothing, so it is no data."""
        found = self.get("query", query=expression)["result"]
        return [(s["metric"], float(s["value"][1])) for s in found if s["value"][1] != "NaN"]


def configure(folder, target):
    """The configuration that compose.yaml mounts, with another target and a quicker pace."""
    config = yaml.safe_load((FOLDER / "prometheus.yml").read_text())
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    config["scrape_configs"][0]["static_configs"] = [{"targets": [target]}]
    shutil.copy(FOLDER / "alerts.yml", folder)
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    """It has seen a rejected claim and a Deployment with a warning, twice each."""
    folder = tmp_path_factory.mktemp("prometheus")
    log = folder / "log"
    command = [
        "prometheus",
        "--config.file=prometheus.yml",
        "--storage.tsdb.path=data",
        "--web.listen-address=127.0.0.1:0",
    ]
    with RunningServer() as server, log.open("w") as sink:
        configure(folder, server.metrics_address)
        with subprocess.Popen(command, cwd=folder, stderr=sink) as process:
            try:
                eventually(lambda: "Server is ready" in log.read_text() or process.poll())
                listening = re.search(r'"Listening on".* address=(\S+)', log.read_text())
                assert process.poll() is None, log.read_text()
                prometheus = Prometheus(listening[1])
                exercise(server, prometheus)
                yield prometheus
            finally:
                process.kill()


def exercise(server, prometheus):
    # A rate needs two samples that differ, so each turn waits until it has been scraped.
    stub = server.stub()
    for turn in (1, 2):
        for manifest in MANIFESTS:
            stub.Validate(api.ValidateRequest(object=kube_object(manifest)), timeout=PATIENCE)
        scraped = f"sum(grpc_server_handling_seconds_count) == {len(MANIFESTS) * turn}"
        eventually(lambda scraped=scraped: prometheus.query(scraped))


def test_a_rejected_claim_is_counted_by_rule(prometheus):
    found = prometheus.query("sum by (kind, rule) (kubeverdict_rejections_total)")
    assert found == [({"kind": "ResourceClaim", "rule": "request.count.positive"}, 2)]


def test_there_is_a_latency_quantile(prometheus):
    buckets = 'rate(grpc_server_handling_seconds_bucket{grpc_method="Validate"}[10m])'
    [(_, seconds)] = prometheus.query(f"histogram_quantile(0.99, {buckets})")
    assert seconds > 0


@pytest.mark.parametrize("query", QUERIES.values(), ids=QUERIES)
def test_the_dashboard_has_data(prometheus, query):
    assert prometheus.query(query.replace("$__rate_interval", "10m"))


@pytest.mark.parametrize("expression", ALERTS.values(), ids=ALERTS)
def test_an_alert_reads_series_that_exist(prometheus, expression):
    # promtool's series are made up, so its tests would pass with a misspelt name.
    selectors = re.findall(r"\w+\{.*?\}", expression)
    assert selectors
    assert [selector for selector in selectors if not prometheus.query(selector)] == []


def test_the_alerts_are_loaded(prometheus):
    def healthy():
        [group] = prometheus.get("rules")["groups"]
        return {rule["name"] for rule in group["rules"] if rule["health"] == "ok"}

    eventually(lambda: healthy() == ALERTS.keys())


def test_promtool_passes_the_alerts_tests():
    subprocess.run(["promtool", "test", "rules", FOLDER / "alerts_test.yml"], check=True)


@pytest.mark.parametrize("alert", ALERTS)
def test_an_alert_is_explained_and_tested_both_ways(alert):
    assert f"`{alert}`" in (ROOT / "docs/operations.md").read_text()
    tests = yaml.safe_load((FOLDER / "alerts_test.yml").read_text())["tests"]
    cases = [case for test in tests for case in test["alert_rule_test"]]
    fires = {bool(case["exp_alerts"]) for case in cases if case["alertname"] == alert}
    assert fires == {True, False}
