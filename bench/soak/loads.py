"""The costliest requests that we know, and ordinary ones of the largest size to measure them by."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from google.protobuf.message import Message

from bench import objects
from bench.objects import Json
from bench.soak import cluster_loads, custom_loads
from bench.workloads import compact, encode
from kubeverdict.k8s.core.v1.node_pb2 import Node, NodeSpec, Taint
from kubeverdict.k8s.core.v1.pod_pb2 import Container, Pod, PodSpec
from kubeverdict.k8s.meta.v1.meta_pb2 import ObjectMeta
from kubeverdict.k8s.resource.v1.slice_pb2 import Device, ResourceSlice, ResourceSliceSpec
from kubeverdict.k8s.runtime.v1.envelope_pb2 import Envelope, ObjectList, TypeMeta
from kubeverdict.v1 import service_pb2 as api

_CLAIM = compact(objects.claim())
_HEAD = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n"
_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_FULL = 16_000_000


class Load(NamedTuple):
    request: Callable[[], Message]
    at_once: int = 1
    gzip: bool = False
    repeats: int = 1
    """One after another."""


def _one(text: str = "", **form: Any) -> Message:
    return api.ValidateRequest(object=api.KubeObject(**form or {"manifest": text}))


def _batch(sent: list[api.KubeObject], subresource: str = "") -> Message:
    items = [api.ValidateBatchRequest.Item(object=each) for each in sent]
    items[-1].subresource = subresource
    return api.ValidateBatchRequest(items=items)


def _texts(text: str, count: int) -> list[api.KubeObject]:
    return [api.KubeObject(manifest=text)] * count


def _pod(labels: Json | None = None, **spec: Any) -> str:
    spec = {"containers": [{"name": "a", "image": "a"}], **spec}
    return compact(objects.manifest("v1", "Pod", spec, name="a", labels=labels or {}))


def _with_finalizers(item: str, count: int) -> str:
    return _CLAIM.replace('"labels"', f'"finalizers":[{",".join([item] * count)}],"labels"')


def _with_selectors(expression: str, count: int, salt: int = 0) -> str:
    selectors = [{"cel": {"expression": f"{expression} && {n} > {salt}"}} for n in range(count)]
    spec = {"selectors": selectors}
    return compact(objects.manifest("resource.k8s.io/v1", "DeviceClass", spec, name="a"))


def _aliased_pod(side: int) -> str:
    expressions = f"[&e {{key: a, operator: Exists}}{', *e' * side}]"
    terms = f"[&t {{matchExpressions: {expressions}}}{', *t' * side}]"
    affinity = f"{{nodeAffinity: {{{_REQUIRED}: {{nodeSelectorTerms: {terms}}}}}}}"
    return f"{_HEAD}  containers: [{{name: a, image: a}}]\n  affinity: {affinity}\n"


def _aliased_claim() -> str:
    request = f"&r {{firstAvailable: [&a {{}}{', *a' * 1000}]}}"
    head = "apiVersion: resource.k8s.io/v1\nkind: ResourceClaim\nmetadata: {name: a}\n"
    return f"{head}spec: {{devices: {{requests: [{request}{', *r' * 700}]}}}}"


def _long_label() -> Message:
    term = {"topologyKey": "a", "labelSelector": {}, "matchLabelKeys": ["a"] * 25_000}
    return _one(_pod({"a": "a" * 100_000}, affinity={"podAffinity": {_REQUIRED: [term]}}))


def _empty_devices(count: int) -> api.KubeObject:
    devices = ResourceSliceSpec(devices=[Device()]).SerializeToString() * count
    return api.KubeObject(resource_slice=ResourceSlice(spec=ResourceSliceSpec.FromString(devices)))


def _typed_slice(devices: int) -> Message:
    return api.ValidateRequest(object=_empty_devices(devices))


def _failing_terms() -> Message:
    def term(operator: str, value: str) -> Json:
        return {"matchExpressions": [{"key": "a", "operator": operator, "values": [value]}]}

    affinity = {
        _REQUIRED: {"nodeSelectorTerms": [term("In", f"v{n}") for n in range(10_000)]},
        "preferredDuringSchedulingIgnoredDuringExecution": [
            {"weight": 1, "preference": term("Gt", "1.5")}
        ],
    }
    pod = api.KubeObject(manifest=_pod(affinity={"nodeAffinity": affinity}))
    return api.RankNodesRequest(object=pod, nodes=_texts(compact(objects.nodes(10_000)), 1))


def _fit(cluster: list[api.KubeObject], replicas: int = 0) -> Message:
    pod = api.KubeObject(manifest=compact(objects.deployment()))
    return api.FitRequest(object=pod, cluster=cluster, replicas=replicas)


def _struct_of_empty_maps() -> Message:
    sent = api.KubeObject()
    sent.json.update(json.loads(_pod(tolerations=[{}] * 700_000)))
    return api.ValidateRequest(object=sent)


def _dense_list(kind: str, item: Message) -> list[api.KubeObject]:
    header = TypeMeta(api_version="v1", kind=kind)
    raw = ObjectList(items=[item.SerializeToString()] * 520).SerializeToString()
    envelope = Envelope(type_meta=header, raw=raw)
    return [api.KubeObject(kubernetes_protobuf=b"k8s\0" + envelope.SerializeToString())]


def _dense_pods() -> Message:
    return _fit(_dense_list("PodList", Pod(spec=PodSpec(containers=[Container()] * 15_000))))


def _dense_nodes() -> Message:
    node = Node(metadata=ObjectMeta(name="a"), spec=NodeSpec(taints=[Taint()] * 15_000))
    pod = api.KubeObject(manifest=_pod())
    return api.RankNodesRequest(object=pod, nodes=_dense_list("NodeList", node))


def _full_batch(form: str) -> Message:
    """Of slices, or of workloads with two dozen containers."""
    sent, size = list[api.KubeObject](), 0
    while size < _FULL:
        value = objects.varied_slice(len(sent))
        if len(sent) % 2:
            value = objects.varied_deployment(len(sent))
            others = (objects.varied_deployment(n)["spec"]["template"] for n in range(24))
            value["spec"]["template"]["spec"]["containers"] = [
                other["spec"]["containers"][0] | {"name": f"c{n}"} for n, other in enumerate(others)
            ]
        sent.append(encode(value, form)[0])
        size += sent[-1].ByteSize()
    return _batch(sent[:1000])


def _review(*made: Callable[[int], Json], count: int) -> Message:
    stream = "\n".join(compact(make(number)) for make in made for number in range(count))
    return api.ReviewRequest(objects=_texts(stream, 1))


def _labelled_pod(number: int) -> Json:
    spec = {"containers": [{"name": "a", "image": "a"}]}
    return objects.manifest("v1", "Pod", spec, name=f"p{number}", labels={"ab"[number % 2]: "x"})


def _unmatched_service(number: int) -> Json:
    """Half of the Pods have each of its labels, and none has both."""
    spec = {"selector": {"a": "x", "b": "x"}, "ports": [{"port": 80}]}
    return objects.manifest("v1", "Service", spec, name=f"s{number}")


def _long_name(number: int) -> str:
    return f"{number}-{'abcdefghij' * 24}"


def _long_config_map(number: int) -> Json:
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": _long_name(number)}}


def _mistyping_pod(number: int) -> Json:
    sources = [{"configMapRef": {"name": f"{_long_name(number)}s"}}] * 3
    spec = {"containers": [{"name": "a", "image": "a", "envFrom": sources}]}
    return objects.manifest("v1", "Pod", spec, name=f"p{number}")


ORDINARY = {
    f"An ordinary full batch, {form}": Load(partial(_full_batch, form))
    for form in ("yaml", "typed")
}
ONE_OBJECT = {
    "Deep JSON": Load(lambda: _one('{"a":' * 500_000)),
    "Deep YAML": Load(lambda: _one("- " * 1_000_000)),
    "3 MB of flat YAML": Load(lambda: _one(f"{_HEAD}  [{'1,' * 1_500_000}]")),
    "A quantity of a million digits": Load(
        lambda: _one(compact(objects.resource_slice(1)).replace("80Gi", "9" * 10**6 + "e-20000000"))
    ),
    "A million violations": Load(lambda: _one(_with_finalizers('""', 1_000_000))),
    "600,000 empty requests": Load(
        lambda: _one(_CLAIM.replace('"requests":[', f'"requests":[{"{}," * 600_000}'))
    ),
    "25,000 valid containers": Load(
        lambda: _one(_pod(containers=[{"name": f"c{n}", "image": "a"} for n in range(25_000)]))
    ),
    "A Struct of 700,000 empty maps": Load(_struct_of_empty_maps),
    "A label of 100 KB, named 25,000 times": Load(_long_label),
    "A Pod of aliases": Load(lambda: _one(_aliased_pod(300))),
    "A CEL type that doubles": Load(
        lambda: _one(_with_selectors("[1]" + ".map(x,{x:x})" * 40, 32))
    ),
    "3 MB of distinct CEL": Load(lambda: _one(_with_selectors("true" + "&&1<2" * 2000, 300))),
    **{
        f"A typed slice of {count:,} empty devices": Load(partial(_typed_slice, count))
        for count in (900_000, 1_500_000, 8_000_000)
    },
    **{name: Load(request) for name, request in custom_loads.OF_ONE_OBJECT.items()},
    **{name: Load(request) for name, request in cluster_loads.OF_ONE_OBJECT.items()},
}
MANY_OBJECTS = {
    "15 MB batches whose last item fails, 53 times": Load(
        lambda: _batch(_texts(_pod(hostname="a" * 2_500_000), 6), "unknown"), repeats=53
    ),
    "16 claims of aliases at once": Load(lambda: _one(_aliased_claim()), at_once=16),
    "60 gzipped calls of 31 MiB at once": Load(lambda: _one(" " * 31 * 2**20), 60, gzip=True),
    "60 gzipped calls of 15 MiB at once": Load(lambda: _one(" " * 15 * 2**20), 60, gzip=True),
    "1,000 Pods of aliases": Load(lambda: _batch(_texts(_aliased_pod(200), 1000))),
    "1,000 items of 1,000 violations": Load(
        lambda: _batch(_texts(_with_finalizers('""', 1000), 1000))
    ),
    "16 MB of distinct CEL": Load(
        lambda: _batch(
            [_texts(_with_selectors("true" + "&&1<2" * 500, 6, n), 1)[0] for n in range(1000)]
        )
    ),
    "10,000 failing terms on 10,000 nodes": Load(_failing_terms),
    "A snapshot of 5 million empty maps": Load(
        lambda: _fit(_texts(f'{{"a":[{"{}," * 5_000_000}1]}}', 1))
    ),
    "A snapshot of 16 MB of flat YAML": Load(lambda: _fit(_texts(f"a: [{'[],' * 5_000_000}]", 1))),
    "A snapshot of 800,000 empty devices": Load(lambda: _fit([_empty_devices(80_000)] * 10)),
    "A protobuf PodList of 8 million containers": Load(_dense_pods),
    "A protobuf NodeList of 8 million taints": Load(_dense_nodes),
    "A release of 10,000 Services that miss 10,000 Pods": Load(
        partial(_review, _labelled_pod, _unmatched_service, count=10_000)
    ),
    "A release of 10,000 long names, each mistyped": Load(
        partial(_review, _long_config_map, _mistyping_pod, count=10_000)
    ),
    "150,000 replicas on 10,000 nodes": Load(
        lambda: _fit(_texts(compact(objects.nodes(10_000)), 1), 150_000)
    ),
    **{name: Load(request) for name, request in custom_loads.OF_MANY_OBJECTS.items()},
    **{name: Load(request) for name, request in cluster_loads.OF_MANY_OBJECTS.items()},
}
