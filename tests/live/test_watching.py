"""What a real API server does too seldom to test: a watch that is behind, and a slow list."""

from contextlib import suppress

import pytest

from bench import clusters
from kubeverdict.live import Forbidden, watching
from kubeverdict.live.connection import Resource
from kubeverdict.live.errors import Expired, Unreachable
from kubeverdict.live.models import Models
from kubeverdict.live.view import View

SECONDS = 10


class Script:
    """In place of a connection, and of the clock."""

    def __init__(self):
        self.now, self.latest, self.is_forbidden = 0, 1, False
        self.listed, self.watches = [[]], []
        """Pages of 20 s each; and for each watch, its length and its events with their times."""

    def resources(self, api_version):
        return {kind: Resource("v1", kind, "", True) for kind in ("Node", "Pod", "Service")}

    def resource_version(self, resource):
        return self.latest

    def pages(self, resource):
        if self.is_forbidden:
            raise Forbidden
        for items in self.listed:
            self.now += 20
            yield {"metadata": {"resourceVersion": "1"}, "items": items}

    def watch(self, resource, since, seconds):
        if (watch := self.watches.pop(0)) is None:
            raise Unreachable
        began, (length, *events) = self.now, watch
        for time, change, obj in events:
            self.now = began + time
            yield change, obj
        self.now = began + length


@pytest.fixture
def script(monkeypatch):
    script = Script()
    monkeypatch.setattr(watching, "monotonic", lambda: script.now)
    monkeypatch.setattr(watching, "sleep", lambda seconds: None)
    return script


def following(kind, script, *others):
    view = View([kind, *others], 2**30)
    return view, watching._Follower(kind, script, view, SECONDS).step


def pod(number, version=1):
    made = clusters.realistic_pod(number, nodes=5)
    made["metadata"]["resourceVersion"] = str(version)
    return made


def busy(*versions):
    return [SECONDS, *((SECONDS - 1, "MODIFIED", pod(0, each)) for each in versions)]


def test_a_watch_that_is_behind_confirms_nothing_until_it_has_caught_up(script):
    view, step = following("Pod", script)
    script.latest, script.watches = 9, [busy(2, 3), busy(4), busy(9), [SECONDS]]
    confirmed = []
    for _ in range(5):
        step()
        confirmed.append(view.confirmed_at())
    assert confirmed == [0, 0, 0, 30, 60]


def test_a_watch_that_is_ended_at_once_confirms_nothing(script):
    view, step = following("Pod", script)
    script.watches = [[0.1]]
    step(), step()
    assert view.confirmed_at() == 0


@pytest.mark.parametrize(("latest", "pods"), [(5, 1), (4, 0)])
def test_after_an_outage_it_lists_again_only_if_the_cluster_has_gone_back(script, latest, pods):
    view, step = following("Pod", script)
    script.latest, script.watches = latest, [[SECONDS, (0, "ADDED", pod(0, 5))], None]
    script.watches += [[SECONDS]] * 2
    for _ in range(5):
        with suppress(Unreachable, Expired):
            step()
    assert len(view.state().cluster.objects("Pod")) == pods


def test_a_long_list_is_watched_meanwhile(script):
    view, step = following("Pod", script)
    script.listed = [[pod(0)], [pod(1)], [pod(2)]]
    script.watches = [[1, (0, "DELETED", pod(2, 2)), (0, "ADDED", pod(3, 3))]]
    step()
    names = view.state().cluster.within("Pod", "default")
    assert list(names) == ["app-0-0", "app-0-1", "app-0-3"]


def test_a_refusal_counts_only_once_nodes_can_be_read(script):
    view, step = following("Service", script, "Node")
    script.is_forbidden = True
    for awaited in ({"Service", "Node"}, set()):
        with pytest.raises(Forbidden):
            step()
        assert view.awaited == awaited
        view.confirm("Node", 0)


def test_a_report_that_changes_nothing_that_is_read_leaves_the_state(script):
    view, step = following("Node", script)
    node = clusters.realistic_node(0)
    report = node | {"status": node["status"] | {"conditions": [{"type": "Ready"}]}}
    report["metadata"] = node["metadata"] | {"resourceVersion": "2"}
    script.listed, script.watches = [[node]], [[SECONDS, (0, "MODIFIED", report)]]
    step()
    before = view.state().cluster
    step()
    assert view.state().cluster is before


def test_a_replica_that_comes_later_shares_with_its_sibling(script):
    view, step = following("Pod", script)
    script.listed, script.watches = [[pod(0), pod(10)]], [[SECONDS, (0, "ADDED", pod(1, 2))]]
    step(), step()
    first, later = view.state().cluster.within("Pod", "default").values()
    assert later.metadata.labels is first.metadata.labels
    assert later.status.container_statuses is first.status.container_statuses


def test_nothing_is_left_of_a_pod_that_was_orphaned_and_deleted():
    view = View(["Pod"], 2**30)
    models, orphan = Models("Pod", view), pod(0, 2)
    del orphan["metadata"]["ownerReferences"]
    for obj, is_deleted in ((pod(0), False), (orphan, False), (orphan, True)):
        view.put("Pod", *models.entry(obj, is_deleted=is_deleted))
    assert not models._families
