"""How `check --live` asks for the old objects. tests/e2e/test_live.py has a real cluster."""

import json
import threading

from kubeverdict.cli.files import File
from kubeverdict.cli.live import read_stored
from kubeverdict.cli.manifests import Reader
from kubeverdict.live import Listing
from kubeverdict.live.connection import Resource
from kubeverdict.live.errors import Forbidden, NotFound


def secret(name):
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}}


class Slow:
    """In place of a connection. It answers only once so many requests are waiting."""

    host = "cluster"

    def __init__(self, at_once):
        self._together = threading.Barrier(at_once, timeout=10)

    def resources(self, api_version):
        return {"Secret": Resource("v1", "Secret", "secrets", True)}

    def get(self, path):
        self._together.wait()
        name = path.removeprefix("/api/v1/namespaces/ml/secrets/")
        if error := {"new": NotFound, "hidden": Forbidden}.get(name):
            raise error(name)
        return secret(name)


def test_several_are_asked_for_at_once_and_no_thread_is_left():
    names = ["b", "new", "hidden", "a", "b"]
    text = "".join(json.dumps(secret(name)) + "\n" for name in names)
    manifests = Reader().read([File("a.json", text, named=True)])
    before = set(threading.enumerate())
    stored, problems = read_stored(Listing(Slow(at_once=len(names))), manifests, "ml")
    assert [each.names().name for each in stored] == ["b", "a"]
    assert list(map(str, problems)) == [
        "a.json:3:1: Secret hidden: can be judged only as a create, since hidden"
    ]
    assert set(threading.enumerate()) <= before
