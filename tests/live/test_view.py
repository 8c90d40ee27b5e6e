import pytest

from kubeverdict.live import LiveError
from kubeverdict.live.footprint import bytes_of
from kubeverdict.live.view import View
from kubeverdict.models.base import shared
from kubeverdict.models.core_v1 import Container, Pod, PodSpec

A, B = ("default", "a"), ("default", "b")


def pod(node):
    return Pod(spec=PodSpec(node_name=node, containers=[Container(name="app")]))


def test_a_state_never_changes():
    view = View(["Pod"], most_bytes=10_000)
    view.put_all("Pod", [(A, pod("x"))])
    first = view.state().cluster
    assert view.state().cluster is first and list(first.within("Pod", "default")) == ["a"]
    view.put("Pod", B, pod("y"))
    view.put("Pod", A, None)
    second = view.state().cluster
    view.put_all("Pod", [])
    assert [list(each.within("Pod", "default")) for each in (first, second)] == [["a"], ["b"]]
    assert view.state().cluster.lacks("Pod", B) and view.bytes_held() == 0


def test_it_is_as_old_as_its_oldest_part():
    view = View(["Pod", "Node"], most_bytes=10_000)
    view.confirm("Pod", 7)
    assert view.awaited == {"Node"}
    view.confirm("Node", 5)
    assert (view.awaited, view.state().confirmed_at) == (set(), 5)


def test_what_does_not_fit_changes_nothing():
    view = View(["Pod"], most_bytes=bytes_of(pod("x")))
    view.put("Pod", A, pod("x"))
    view.put("Pod", A, pod("y"))
    with pytest.raises(LiveError, match="raise --max-cluster-bytes"):
        view.put("Pod", B, pod("x"))
    with pytest.raises(LiveError, match="raise --max-cluster-bytes"):
        view.put_all("Pod", [(A, pod("x")), (B, pod("x"))])
    assert view.state().cluster.objects("Pod") == {A: pod("y")}


def test_replicas_share_what_is_alike_and_keep_the_rest():
    first = pod("x")
    second = shared(pod("y"), first)
    assert (first, second) == (pod("x"), pod("y"))
    assert second.spec.containers is first.spec.containers
    assert shared(pod("x"), first) is first
