"""Each feature through each interface, small and large, beside the cheapest of them."""

import json
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from bench import charts, clusters, custom, table
from bench.objects import Json
from bench.processes import KUBEVERDICT, cpu_seconds, free_address, own_seconds, run_timed, serving
from bench.workloads import FORMS, encode
from kubeverdict.client import Client
from tests import apiserver

_SIZES = {"small": (1, 10), "large": (500, 300)}
"""The objects, and the nodes with ten Pods each."""
_TURNS, _LEAST_SECONDS = 2, 0.05
_DOORS = (*FORMS, "client", "command", "--server", "--live")
_GIST = re.compile(r"\b(?:outcome|pending): \w+")


class Inputs(NamedTuple):
    objects: Sequence[Any] = ()
    old: Sequence[Any] = ()
    cluster: Sequence[Any] = ()


class Feature(NamedTuple):
    inputs: Inputs
    call: Callable[[Client, Inputs], object]
    command: str = ""
    """It names the files `objects`, `old` and `cluster`."""
    live: str = ""
    exit_code: int = 0


def run(rendered: list[charts.Chart]) -> Iterator[table.Target]:
    rows, address = [], free_address()
    flags = ("--listen", address, "--metrics-listen=off")
    with (
        serving(address, "kubeverdict.server", *flags) as pid,
        Client(address, timeout=60) as client,
    ):
        for size, (objects, nodes) in _SIZES.items():
            features = _features(rendered, objects, nodes)
            with ExitStack() as stack:
                folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
                live = stack.enter_context(apiserver.start(frugal=True))
                _fill(live, features)
                config = apiserver.write_kubeconfig(live, folder)
                for name, feature in features.items():
                    doors = _calls(feature, client) | _commands(feature, folder, address, config)
                    costs = {door: _cost(ask, pid) for door, ask in doors.items()}
                    least = min(costs.values())
                    ratios = (costs[door] / least if door in costs else "" for door in _DOORS)
                    rows.append((f"{name}, {size}", 1000 * least, *ratios))
    table.show("CPU over the cheapest door's", ("Feature", "Cheapest, ms", *_DOORS), rows)
    yield from ()  # It shows where to look, and the other parts have the targets.


def _features(rendered: list[charts.Chart], size: int, nodes: int) -> dict[str, Feature]:
    objects = chain(*charts.copies(rendered, 3 * size))
    every = list({apiserver.address(each): each for each in objects}.values())
    deployments = [each for each in every if each["kind"] == "Deployment"]
    new, old = (deployments[:1], deployments[1:2]) if size == 1 else (every[:size], every[-size:])
    # What stands in the live cluster must not bear on the other features. And a Job's manifest
    # cannot replace the Job, for want of the selector that was generated.
    old = [each for each in old if each["kind"] not in (*apiserver.CLUSTER_SCOPED, "Job")]
    update = Inputs([_labelled(each, "revision") for each in old], old)
    invalid = Inputs([_labelled(each, "no label") for each in new])
    relays = Inputs(list(map(custom.varied_relay, range(size))), cluster=[custom.RELAY])
    cluster, [pod] = clusters.with_pods(nodes), clusters.pods_of(*clusters.release(1, 1))
    stuck = clusters.spread_pod("stuck")
    stuck["spec"]["nodeSelector"] = {"kubernetes.io/os": "plan9"}
    check = "check objects"
    return {
        "validate": Feature(Inputs(new), _singly),
        "update": Feature(update, _singly, f"{check} --old old", check),
        "invalid": Feature(invalid, _singly, check, check, exit_code=1),
        "batch": Feature(Inputs(new), _in_a_batch),
        "review": Feature(Inputs(new), lambda c, i: c.review(i.objects), check, check),
        "custom resources": Feature(relays, _in_a_batch, f"{check} --cluster cluster", check),
        "fit": Feature(
            Inputs([pod], cluster=cluster),
            lambda c, i: c.fit(i.objects[0], i.cluster),
            "fit objects --cluster cluster",
            "fit objects",
        ),
        "why": Feature(
            Inputs(cluster=[*cluster, stuck]),
            lambda c, i: c.why(i.cluster),
            "why --cluster cluster",
            "why -A",
            exit_code=1,
        ),
        "rank": Feature(
            Inputs([pod], cluster=cluster[:nodes]),
            lambda c, i: c.rank_nodes(i.objects[0], i.cluster),
            "rank objects --nodes cluster",
        ),
    }


def _labelled(value: Json, key: str) -> Json:
    labels = (value["metadata"].get("labels") or {}) | {key: "2"}
    return value | {"metadata": value["metadata"] | {"labels": labels}}


def _singly(client: Client, inputs: Inputs) -> object:
    if inputs.old:
        return list(map(client.validate_update, inputs.objects, inputs.old))
    return list(map(client.validate, inputs.objects))


def _in_a_batch(client: Client, inputs: Inputs) -> object:
    return client.validate_batch(inputs.objects, cluster=inputs.cluster)


def _fill(live: apiserver.ApiServer, features: dict[str, Feature]) -> None:
    live.store(custom.RELAY)
    for each in (*features["update"].inputs.old, *features["why"].inputs.cluster):
        place = {} if each["kind"] == "Node" else {"namespace": "default"}
        live.plant(each | {"metadata": place | each["metadata"]})
    asked = (each for feature in features.values() for each in feature.inputs.objects)
    for namespace in {each["metadata"].get("namespace", "default") for each in asked}:
        live.allow_admin_access(namespace)


def _calls(feature: Feature, client: Client) -> dict[str, Callable[[], object]]:
    """Only for the door `client` is the encoding, from dicts, part of the call."""
    sent = {
        form: Inputs(*([encode(each, form)[0] for each in part] for part in feature.inputs))
        for form in FORMS
    }
    sent["client"] = feature.inputs
    calls = {door: partial(feature.call, client, inputs) for door, inputs in sent.items()}
    # A form that got no answer would look cheap.
    gists = {door: _GIST.findall(str(call())) for door, call in calls.items()}
    if odd := [door for door, gist in gists.items() if not gist or gist != gists["json"]]:
        raise RuntimeError(f"these doors give no answer, or not that of JSON: {', '.join(odd)}")
    return dict(calls)


def _commands(
    feature: Feature, folder: Path, address: str, kubeconfig: Path
) -> dict[str, Callable[[], object]]:
    """Manifests are YAML, and what a cluster has printed is JSON."""
    objects, old, cluster = feature.inputs
    (folder / "objects").write_text(charts.as_yaml(objects))
    for name, items in ("old", old), ("cluster", cluster):
        (folder / name).write_text(json.dumps({"kind": "List", "items": items}, indent=4))
    # The live cluster may lack what a chart counts on, such as a ServiceAccount.
    lines = {
        "command": (feature.command, "", {feature.exit_code}),
        "--server": (feature.command, f"--server {address}", {feature.exit_code}),
        "--live": (feature.live, f"--live --kubeconfig {kubeconfig.name}", {feature.exit_code, 1}),
    }
    return {
        door: partial(run_timed, [KUBEVERDICT, *line.split(), *flags.split()], folder, codes)
        for door, (line, flags, codes) in lines.items()
        if line
    }


def _cost(ask: Callable[[], object], server: int) -> float:
    """The CPU seconds of the caller and the server together, at best. So the first may be cold."""
    costs = []
    for _ in range(_TURNS):
        before, began, times = cpu_seconds(server) + own_seconds(), time.monotonic(), 0
        while time.monotonic() < began + _LEAST_SECONDS:
            ask()
            times += 1
        costs.append((cpu_seconds(server) + own_seconds() - before) / times)
    return min(costs)
