"""Makes small clusters with Pods on them, and Pods to ask about.

Every value comes from a short list, so that selectors match, ports clash and nodes fill up.
"""

from tests.scheduling.clusters import HOST, REQUIRED, ZONE

RACK, GPU, HUGE = "example.com/rack", "example.com/gpu", "hugepages-2Mi"
NAMESPACES = ("default", "blue", "green")
_NODE_LABELS = {ZONE: ("a", "b", "c"), RACK: ("1", "2", "10", ""), "disk": ("ssd", "hdd")}
_POD_LABELS = {"app": ("web", "db", "cache"), "track": ("stable", "canary")}
_TAINTS = [
    {"key": "dedicated", "value": "ml", "effect": "NoSchedule"},
    {"key": "dedicated", "value": "db", "effect": "NoExecute"},
    {"key": "spot", "effect": "PreferNoSchedule"},
    {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"},
]
_TOLERATIONS = [
    {"operator": "Exists"},
    {"operator": "Exists", "effect": "NoSchedule"},
    {"key": "dedicated", "operator": "Exists"},
    {"key": "dedicated", "value": "ml"},
    {"key": "node.kubernetes.io/unschedulable", "operator": "Exists"},
]
_ALLOCATABLE = {
    "cpu": ("1", "2", "3500m", "4", "8"),
    "memory": ("2Gi", "4G", "8Gi"),
    "pods": ("3", "6", "110", "110", "110"),
}
_SOMETIMES_ALLOCATABLE = {GPU: ("0", "2", "4"), HUGE: ("8Mi",), "ephemeral-storage": ("10Gi",)}
_AMOUNTS = {
    "cpu": ("0", "100m", "0.2505", "500m", "500m", "1", "1500m"),
    "memory": ("0", "256Mi", "512Mi", "1G", "1Gi", "1073741824500m"),
    GPU: ("1", "2"),
    HUGE: ("2Mi", "6Mi"),
    "ephemeral-storage": ("4Gi", "6Gi"),
}


class Generator:
    def __init__(self, rng):
        self.rng = rng
        self.nodes = [f"node-{index}" for index in range(rng.randint(2, 8))]

    def chance(self, share):
        return self.rng.random() < share

    def some(self, choices, share):
        """A value for some of the keys."""
        return {key: self.rng.choice(each) for key, each in choices.items() if self.chance(share)}

    def maybe(self, share, **makers):
        return {key: make() for key, make in makers.items() if self.chance(share)}

    def few(self, make, most=2):
        return [make() for _ in range(self.rng.randint(1, most))]

    def cluster(self):
        teams = {"team": ("red", "red", "black")}
        namespaces = [_object("Namespace", name, self.some(teams, 0.8)) for name in NAMESPACES]
        pods = range(self.rng.randint(0, 3 * len(self.nodes)))
        return [*namespaces, *map(self.node, self.nodes), *map(self.running_pod, pods)]

    def node(self, name):
        has = self.some(_ALLOCATABLE, 1) | self.some(_SOMETIMES_ALLOCATABLE, 0.6)
        spec = self.maybe(0.2, taints=lambda: self.rng.sample(_TAINTS, self.rng.randint(1, 2)))
        labels = self.some(_NODE_LABELS, 0.88) | {HOST: name}
        return _object("Node", name, labels) | {
            "spec": spec | {"unschedulable": self.chance(0.05)},
            "status": {self.rng.choice(["allocatable"] * 5 + ["capacity"]): has},
        }

    def running_pod(self, number):
        rng, pod = self.rng, self.pod(f"running-{number}", share=0.12)
        spec = pod["spec"]
        if self.chance(0.05):  # It stays Pending.
            return pod | {"spec": spec | {"schedulerName": "other"}}
        spec["nodeName"] = rng.choice(self.nodes) if self.chance(0.97) else "gone"
        phase = rng.choice(["Running"] * 8 + ["Pending", "Succeeded", "Failed"])
        if phase == "Running" and self.chance(0.12):
            pod["metadata"]["deletionTimestamp"] = "2030-01-01T00:00:00Z"
        return pod | {"status": {"phase": phase} | (self.resize(spec) if self.chance(0.2) else {})}

    def resize(self, spec):
        def status(container):
            sizes = {name: _AMOUNTS[name] for name in ("cpu", "memory")}
            return {"name": container["name"]} | self.maybe(
                0.8,
                resources=lambda: {"requests": self.some(sizes, 0.8)},
                allocatedResources=lambda: self.some(sizes, 0.8),
            )

        reason = self.rng.choice(("Infeasible", "Deferred"))
        return {
            "containerStatuses": list(map(status, spec["containers"])),
            "initContainerStatuses": list(map(status, spec.get("initContainers", ()))),
            "conditions": [{"type": "PodResizePending", "status": "True", "reason": reason}],
        }

    def asked_pod(self, *, is_replica):
        """With many demands no node is left, so half of the Pods are about one rule on others."""
        if self.chance(0.5):
            return self.pod("asked", share=0.35)
        pod = self.pod("asked", share=0.1)
        spec, labels = pod["spec"], pod["metadata"]["labels"]
        if side := self.rng.choice((None, None, "podAffinity", "podAntiAffinity")):
            spec["affinity"][side] = self.pod_affinity()
            terms = spec["affinity"][side][REQUIRED]
        else:
            terms = spec["topologySpreadConstraints"] = self.spread()
        for term in terms:
            if is_replica and "app" in labels and term.get("labelSelector"):
                term["labelSelector"] = {"matchLabels": {"app": labels["app"]}}
        return pod

    def pod(self, name, share):
        """`share` is the chance of each of its demands."""
        rng, on_host = self.rng, self.chance(0.08)
        ports = rng.sample((80, 443, 8080, 53), 4)
        spec = {
            "hostNetwork": on_host,
            "containers": self.containers("app", ports[:2], on_host, share),
            "affinity": self.maybe(share / 2, nodeAffinity=self.node_affinity)
            | self.maybe(share / 2, podAffinity=self.pod_affinity)
            | self.maybe(share, podAntiAffinity=self.pod_affinity),
            **self.maybe(0.1, nodeSelector=lambda: self.some(_NODE_LABELS, 0.4)),
            **self.maybe(0.5, tolerations=lambda: rng.sample(_TOLERATIONS, rng.randint(1, 2))),
            **self.maybe(share * 1.3, topologySpreadConstraints=self.spread),
            **self.maybe(0.05, overhead=lambda: {"cpu": "250m", "memory": "120Mi"}),
            **self.maybe(0.08, resources=self.pod_resources),
        }
        if self.chance(0.3):
            spec["initContainers"] = [
                each | self.maybe(0.5, restartPolicy=lambda: "Always")
                for each in self.containers("init", ports[2:], on_host, share)
            ]
        pod = _object("Pod", name, self.some(_POD_LABELS, 0.85)) | {"spec": spec}
        pod["metadata"]["namespace"] = rng.choice(("default",) * 4 + NAMESPACES)
        return pod

    def containers(self, prefix, ports, on_host, share):
        return [
            {"name": f"{prefix}-{index}", "image": "app", "resources": self.resources()}
            | ({"ports": [self.port(port, on_host)]} if self.chance(share) else {})
            for index, port in enumerate(ports[: self.rng.randint(1, 2)])
        ]

    def port(self, number, on_host):
        addresses = ("0.0.0.0", "10.0.0.1", "10.0.0.2", "::")
        return {
            "containerPort": number,
            **({"hostPort": number} if self.chance(0.3 if on_host else 0.8) else {}),
            **self.some({"protocol": ("TCP", "UDP"), "hostIP": addresses}, 0.35),
        }

    def resources(self):
        resources = {"requests": {}, "limits": {}}
        for name, amounts in _AMOUNTS.items():
            is_usual = name in ("cpu", "memory")
            if self.chance(0.6 if is_usual else 0.05):
                side = self.rng.choice(("requests", "limits")) if is_usual else "limits"
                resources[side][name] = self.rng.choice(amounts)
        if HUGE in resources["limits"]:  # Hugepages go with cpu or memory.
            resources["limits"].setdefault("memory", "2Gi")
        return resources

    def pod_resources(self):
        """The containers may need more, and then kube-apiserver refuses the Pod."""
        sizes = {"cpu": ("2", "3500m"), "memory": ("2Gi", "4G")}
        return {self.rng.choice(("requests", "limits")): self.some(sizes, 0.7)}

    def expression(self, labels, operators=("In", "In", "NotIn", "Exists", "DoesNotExist")):
        key, operator = self.rng.choice(list(labels)), self.rng.choice(operators)
        values = self.rng.sample(labels[key], self.rng.randint(1, 2)) if "In" in operator else []
        return {"key": key, "operator": operator, "values": values}

    def node_affinity(self):
        def term():
            if self.chance(0.15):
                named = self.expression({"metadata.name": self.nodes}, ("In", "NotIn"))
                return {"matchFields": [named | {"values": named["values"][:1]}]}
            if self.chance(0.15):
                compared = {"key": RACK, "operator": self.rng.choice(("Gt", "Lt")), "values": ["2"]}
                return {"matchExpressions": [compared]}
            return {"matchExpressions": self.few(lambda: self.expression(_NODE_LABELS))}

        return {REQUIRED: {"nodeSelectorTerms": self.few(term)}}

    def selecting(self, key):
        """What a pod affinity term and a spread constraint share."""
        if self.chance(0.04):
            return {"topologyKey": key}
        if self.chance(0.25):
            narrowed = self.maybe(0.8, matchLabelKeys=lambda: [self.rng.choice(("app", "track"))])
            return {"topologyKey": key, "labelSelector": {}, **narrowed}
        if self.chance(0.5):
            selector = {"matchLabels": {"app": self.rng.choice(_POD_LABELS["app"])}}
        else:
            selector = {"matchExpressions": self.few(lambda: self.expression(_POD_LABELS))}
        return {"topologyKey": key, "labelSelector": selector}

    def pod_affinity(self):
        def term():
            term = self.selecting(self.rng.choice((HOST, HOST, ZONE, RACK)))
            if "matchLabelKeys" in term and self.chance(0.3):
                term["mismatchLabelKeys"] = term.pop("matchLabelKeys")
            by_team = self.expression({"team": ("red", "black")})
            by_name = {"kubernetes.io/metadata.name": self.rng.choice(NAMESPACES)}
            selectors = ({}, {"matchExpressions": [by_team]}, {"matchLabels": by_name})
            return term | self.maybe(
                0.2,
                namespaces=lambda: self.rng.sample(NAMESPACES, self.rng.randint(1, 2)),
                namespaceSelector=lambda: self.rng.choice(selectors),
            )

        return {REQUIRED: self.few(term)}

    def spread(self):
        def constraint(key):
            policies = dict.fromkeys(
                ("nodeAffinityPolicy", "nodeTaintsPolicy"), ("Honor", "Ignore")
            )
            stated = self.selecting(key) | {"maxSkew": self.rng.choice((1, 1, 2))}
            if self.chance(0.1):
                return stated | {"whenUnsatisfiable": "ScheduleAnyway"}
            optional = self.some(policies | {"minDomains": (2, 3, 4)}, 0.3)
            return stated | optional | {"whenUnsatisfiable": "DoNotSchedule"}

        keys = self.rng.sample((ZONE, HOST, RACK), self.rng.choice((1, 1, 2)))
        return list(map(constraint, keys))


def _object(kind, name, labels):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "labels": labels}}
