"""What must hold for any input. Hypothesis and atheris both call these."""

import contextlib

from google.protobuf.message import DecodeError

from kubeverdict.decoding.document import Document
from kubeverdict.engine import Engine, RequestError
from kubeverdict.v1 import service_pb2 as api
from tests.decoding.streams import read_stream

ENGINE = Engine()


def check_sound(verdict):
    assert verdict.outcome != api.OUTCOME_UNSPECIFIED
    assert (verdict.outcome == api.OUTCOME_INVALID) == bool(verdict.violations)
    assert verdict.condition.message.isprintable()
    assert len(verdict.condition.message.encode()) <= 32768
    for finding in [*verdict.violations, *verdict.warnings]:
        assert finding.rule and finding.reason and finding.message.isprintable()


def any_object(kube_object):
    """As new object, old object, thing to rank for and node: a verdict or a request error."""
    calls = {
        ENGINE.validate: api.ValidateRequest(object=kube_object),
        ENGINE.validate_update: api.ValidateUpdateRequest(
            object=kube_object, old_object=kube_object
        ),
        ENGINE.rank_nodes: api.RankNodesRequest(object=kube_object, nodes=[kube_object]),
    }
    for call, request in calls.items():
        with contextlib.suppress(RequestError):
            check_sound(call(request).verdict)


def any_text(text):
    any_object(api.KubeObject(manifest=text))
    any_object(api.KubeObject(fragment={"kind": "PodSpec", "manifest": text}))
    for document in read_stream(text, 100_000, 128):
        if isinstance(document, Document):
            for part in [document, *(document.items() if document.is_list() else ())]:
                assert all(part.position(place) >= (1, 1) for place in [(), *part.repeats])


def any_bytes(data):
    any_object(api.KubeObject(kubernetes_protobuf=data))
    with contextlib.suppress(DecodeError):
        any_object(api.KubeObject.FromString(data))
