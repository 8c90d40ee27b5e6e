"""Files of sound YAML. The unit tests hold `check` to these, and the e2e tests kubectl."""

import json

from tests.cli.manifests import as_json, as_list, claim

A, B = claim("a"), claim("b")
LINE = json.dumps(json.loads(as_json(A))) + "\n"
ITEMS = f"items:\n- {LINE}"
PEM = '{name: a, annotations: {key: "\n-----BEGIN\n"}}'

REFUSED = {
    "an object after ---": (f"--- {LINE}", ("kubectl.separator.alone", 1, 5)),
    "a tag after ---": (f"{B}--- !!map\n{A}", ("kubectl.separator.alone", 12, 5)),
    "null after ---": (f"{A}--- null\n", ("kubectl.separator.alone", 12, 5)),
    "dashes in a string": (A.replace("{name: a}", PEM), ("kubectl.separator.alone", 5, 4)),
    "%YAML": (f"%YAML 1.1\n---\n{A}", ("kubectl.directive", 1, 1)),
    "%TAG after a comment": (f"# Hi.\n%TAG ! x\n---\n{A}", ("kubectl.directive", 2, 1)),
    "a directive alone": (f"{B}---\n%YAML 1.2\n---\n{A}", ("kubectl.directive", 13, 1)),
    "a List in a List": (as_list(B, as_list(A)), ("kubectl.list.nested", 15, 3)),
    "a List without apiVersion": (f"kind: List\n{ITEMS}", ("kubectl.list.api_version", 1, 1)),
    "a list kind without apiVersion": (
        f"kind: ResourceClaimList\n{ITEMS}",
        ("kubectl.list.api_version", 1, 1),
    ),
    "a List of null": (
        f"{A}---\napiVersion: v1\nkind: List\nitems:\n",
        ("kubectl.list.items", 15, 1),
    ),
}
ACCEPTED = {
    "a comment after ---": f"--- # First.\n{A}---  \n{B}",
    "a directive after a document": f"{A}...\n%YAML 1.1\n---\n{B}",
    "JSON, then ---": f"{LINE}---\n{B}",
    "flow YAML, then ---": LINE.replace('"', "") + f"---\n{B}",
    "indented dashes": A.replace("{name: a}", PEM.replace("\n-", "\n   -")),
    "whole numbers with a point, in JSON": as_json(claim(count=2.0)),
    "whole numbers with an exponent, in JSON": LINE.replace('"count": 1', '"count": 1e1'),
    "a List": as_list(A, B),
    "an empty List": f"{A}---\n{as_list()}",
    "a list kind": f"apiVersion: resource.k8s.io/v1\nkind: ResourceClaimList\n{ITEMS}",
}
